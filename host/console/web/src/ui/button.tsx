import type { ComponentProps } from "preact";
import { Icon, type IconName } from "./icon";

interface Props extends Omit<ComponentProps<"button">, "icon" | "class"> {
  variant?: "primary" | "danger" | "ghost";
  icon?: IconName;
  small?: boolean;
  /** Shows a spinner and ignores clicks, but keeps the focus. */
  busy?: boolean;
  class?: string;
}

export function Button({ variant, icon, small, busy, class: extra, children, onClick, ...rest }: Props) {
  const classes = ["button", variant, small && "small", extra].filter(Boolean).join(" ");
  return (
    <button type="button" class={classes} aria-busy={busy} onClick={busy ? (event) => event.preventDefault() : onClick} {...rest}>
      {busy ? <Icon name="spinner" /> : icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { icon: IconName; label: string }) {
  return <Button variant="ghost" class="square" aria-label={label} title={label} {...rest} />;
}

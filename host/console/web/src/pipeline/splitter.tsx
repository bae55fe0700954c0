import { drag } from "../graph/viewport";

interface Props {
  label: string;
  orientation: "horizontal" | "vertical";
  /** Its place, as a percentage of its parent's height or width. */
  value: number;
  onValue: (value: number) => void;
}

/** A border between panes that can be dragged, or moved with the arrow keys. */
export function Splitter({ label, orientation, value, onValue }: Props) {
  const move = (to: number) => onValue(Math.max(15, Math.min(80, to)));

  function onPointerDown(press: PointerEvent) {
    press.preventDefault();
    const { top, left, width, height } = (press.currentTarget as HTMLElement).parentElement!.getBoundingClientRect();
    drag(({ clientX, clientY }) => move(100 * (orientation === "vertical" ? (clientX - left) / width : (clientY - top) / height)));
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowUp: -4, ArrowLeft: -4, ArrowDown: 4, ArrowRight: 4 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    move(value + step);
  }

  return (
    <div
      class={`splitter ${orientation}`}
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={orientation}
      aria-valuenow={Math.round(value)}
      onPointerDown={onPointerDown}
      onKeyDown={onKeyDown}
    />
  );
}

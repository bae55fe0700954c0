import type { ComponentChildren, ComponentProps } from "preact";

/** Labels the one control inside it. */
export function Field(props: { label: string; hint?: ComponentChildren; error?: string; children: ComponentChildren }) {
  return (
    <label class="field">
      <span class="field-label">{props.label}</span>
      {props.children}
      {props.hint && <span class="field-hint">{props.hint}</span>}
      {props.error && (
        <span class="field-error" role="alert">
          {props.error}
        </span>
      )}
    </label>
  );
}

interface Control {
  value: string;
  onValue: (value: string) => void;
}

export function TextInput({ onValue, mono, ...rest }: Control & { mono?: boolean } & ComponentProps<"input">) {
  return (
    <input
      class={mono ? "input mono" : "input"}
      autocomplete="off"
      spellcheck={false}
      onInput={(event) => onValue(event.currentTarget.value)}
      {...rest}
    />
  );
}

/** An option is a value, or a value and its label. A value that is not among them is shown as well. */
export function Select({ onValue, options, ...rest }: Control & { options: (string | [string, string])[] } & ComponentProps<"select">) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  if (!pairs.some(([value]) => value === rest.value)) pairs.push([rest.value, rest.value]);
  return (
    <select class="input" onChange={(event) => onValue(event.currentTarget.value)} {...rest}>
      {pairs.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Checkbox(props: { label: ComponentChildren; checked: boolean; disabled?: boolean; onValue: (checked: boolean) => void }) {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={props.checked} disabled={props.disabled} onChange={(event) => props.onValue(event.currentTarget.checked)} />
      <span>{props.label}</span>
    </label>
  );
}

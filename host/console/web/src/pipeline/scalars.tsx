// The controls for a single value.
import { useState } from "preact/hooks";
import type { Option, Path } from "../api";
import { Select, TextInput } from "../ui";
import { Combo, type ControlProps } from "./combo";
import { focusControl, type Form, read, write } from "./form";
import { enclosingCall, inputsFor, isExpression, suggest } from "./suggest";
import { isRounded, isTable, parseAny, roundedNote, showAny } from "./values";

export interface ValueProps {
  form: Form;
  option: Option;
  path: Path;
  control: ControlProps;
  /** Whether it is one of a list or of a keyed table, which stays when it is emptied. */
  member?: boolean;
}

const examples: Partial<Record<Option["kind"], string>> = {
  named_expression: "expression AS name",
  field: "name type",
  expression: "expression",
  column: "column",
  type: "type",
};

// As an input this would be a parameter, so it stands apart from the nodes' names.
const inlineSource = "${inline}";

function defaultText(option: Option): string | undefined {
  return option.default === undefined || option.default === null ? undefined : `${showAny(option.default)} (default)`;
}

export function Scalar(props: ValueProps) {
  const { form, option, path } = props;
  const value = read(form, path);
  const isText = value === undefined || typeof value === "string";
  if (option.kind === "input_or_source" ? isText || isTable(value) : option.kind === "input" && isText) return <InputChoice {...props} />;
  if (option.kind === "flag" || (option.choices?.length && isText)) return <Choice {...props} />;
  return isText && option.kind !== "any" && option.kind !== "integer" ? <Text {...props} /> : <AnyValue {...props} />;
}

function Text({ form, option, path, control, member }: ValueProps) {
  const value = read(form, path) as string | undefined;
  const position = path.at(-1);
  const example = member && typeof position === "number" && value === undefined ? `Add ${examples[option.kind] ?? "a value"}` : undefined;
  return (
    <Combo
      control={control}
      value={value ?? ""}
      placeholder={value === "" ? "empty" : (example ?? defaultText(option))}
      readOnly={!form.draft.open}
      mono={option.kind !== "text"}
      byWord={isExpression(option)}
      suggest={(before) => suggest(form, option, before)}
      call={isExpression(option) ? (before) => enclosingCall(form.declarations.functions, before) : undefined}
      onInput={(text) => write(form, path, text === "" && !member ? undefined : text, "typed")}
      onEnter={typeof position === "number" ? () => focusControl([...path.slice(0, -1), position + 1]) : undefined}
    />
  );
}

function Choice({ form, option, path, control }: ValueProps) {
  const flag = option.kind === "flag";
  const value = read(form, path);
  return (
    <Select
      {...control}
      disabled={!form.draft.open}
      value={flag ? showAny(value) : String(value ?? "")}
      options={[["", defaultText(option) ?? "Not set"], ...(flag ? ["true", "false"] : option.choices)]}
      onValue={(text) => write(form, path, text === "" ? undefined : flag ? parseAny(text) : text)}
    />
  );
}

function InputChoice({ form, option, path, control }: ValueProps) {
  const value = read(form, path);
  const inline: [string, string][] = option.kind === "input_or_source" ? [[inlineSource, "An inline source…"]] : [];
  return (
    <Select
      {...control}
      disabled={!form.draft.open}
      value={isTable(value) ? inlineSource : String(value ?? "")}
      options={[["", "Not connected"], ...inputsFor(form), ...inline]}
      onValue={(name) => write(form, path, name === "" ? undefined : name === inlineSource ? {} : name)}
    />
  );
}

/** Takes a number, true, false, a list or a table as JSON, and anything else as text. */
export function AnyValue({ form, option, path, control, member }: ValueProps) {
  const shown = showAny(read(form, path));
  const [typed, setTyped] = useState(shown);
  return (
    <TextInput
      {...control}
      mono
      inputMode={option.kind === "integer" ? "numeric" : undefined}
      readOnly={!form.draft.open}
      placeholder={isRounded(read(form, path)) ? roundedNote : defaultText(option)}
      value={showAny(parseAny(typed)) === shown ? typed : shown}
      onValue={(text) => {
        setTyped(text);
        write(form, path, text === "" && !member ? undefined : parseAny(text), "typed");
      }}
    />
  );
}

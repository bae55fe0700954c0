// Forms made from declarations: a field for each key, and lists and tables of further fields.
import { useId, useRef, useState } from "preact/hooks";
import type { Option, Path } from "../api";
import { Button, IconButton } from "../ui";
import { isBlank, sourceOptions } from "./declarations";
import { controlName, focusControl, type Form, hasError, problemsAt, read, write } from "./form";
import { NameInput } from "./name-input";
import { AnyValue, Scalar, type ValueProps } from "./scalars";
import { columnsFor } from "./suggest";
import { isTable, showAny } from "./values";

interface FieldsProps {
  form: Form;
  options: Option[];
  /** The path of their table. */
  path: Path;
  /** Whether keys that are not needed and not set are shown from the start. */
  unfolded?: boolean;
}

export function Fields({ form, options, path, unfolded = false }: FieldsProps) {
  const [all, setAll] = useState(unfolded);
  // A field stays when it is emptied, as the user is still in it.
  const seen = useRef(new Set<string>()).current;
  for (const option of options) {
    const needed = option.required && form.draft.editable;
    if (needed || read(form, [...path, option.name]) !== undefined) seen.add(option.name);
  }
  const shown = options.filter(({ name }) => seen.has(name) || (all && form.draft.editable));
  const folded = options.filter((option) => !shown.includes(option));
  const names = folded.slice(0, 3).map(({ name }) => name).join(", ") + (folded.length > 3 ? ` and ${folded.length - 3} more` : "");

  function unfold() {
    setAll(true);
    focusControl([...path, folded[0]!.name]);
  }

  return (
    <>
      {shown.map((option) => (
        <KeyField key={option.name} form={form} option={option} path={[...path, option.name]} />
      ))}
      {folded.length > 0 && form.draft.editable && (
        <Button small variant="ghost" icon="plus" class="unfold" onClick={unfold}>
          {names}
        </Button>
      )}
    </>
  );
}

function KeyField({ form, option, path }: { form: Form; option: Option; path: Path }) {
  const id = useId();
  const value = read(form, path);
  const several = option.list || option.keyed || option.kind === "table";
  const fits = value === undefined || (option.list ? Array.isArray(value) : isTable(value));
  // A problem at a key of a nested table is shown at that key's own field.
  const inner = option.kind === "input_or_source" ? sourceOptions(form.declarations) : option.fields;
  const innerStep = path.length + (option.list || option.keyed ? 1 : 0);
  const problems = problemsAt(form, path).filter((problem) => !inner.some(({ name }) => name === problem.path?.[innerStep]));
  const control = { id, name: controlName(path), "aria-describedby": `${id}-about`, "aria-invalid": problems.some((p) => p.severity === "error") };
  const props = { form, option, path, control };
  const Control = several && !fits ? AnyValue : option.list ? List : option.keyed ? Keyed : One;
  return (
    <div class="key-field" role={several ? "group" : undefined} aria-labelledby={several ? `${id}-label` : undefined}>
      <label id={`${id}-label`} for={id}>
        {option.name}
        {option.required && value === undefined && <small>needed</small>}
      </label>
      <div class="key-value">
        <Control {...props} />
        <div id={`${id}-about`}>
          {problems.map(({ severity, message, hint }) => (
            <p class={`key-problem ${severity}`}>
              {message} {hint && <span class="muted">{hint}</span>}
            </p>
          ))}
          {problems.length === 0 && <p class="field-hint">{option.summary}</p>}
        </div>
      </div>
    </div>
  );
}

/** One value of an option's kind. */
function One(props: ValueProps) {
  const { form, option, path, member } = props;
  const value = read(form, path);
  if (option.kind === "table") {
    if (value !== undefined && !isTable(value)) return <AnyValue {...props} />;
    if (value === undefined) {
      const begin = () => {
        write(form, path, {});
        focusControl(path);
      };
      return (
        <Button small icon="plus" name={controlName(path)} aria-label={`Add to ${option.name}`} disabled={!form.draft.open} onClick={begin}>
          Add
        </Button>
      );
    }
    const table = <Nested form={form} options={option.fields} path={path} />;
    return member ? table : <div class="member">{table}<Remove form={form} path={path} what={option.name} /></div>;
  }
  return (
    <>
      <Scalar {...props} />
      {option.kind === "input_or_source" && isTable(value) && <Nested form={form} options={sourceOptions(form.declarations)} path={path} />}
    </>
  );
}

function Nested({ form, options, path }: { form: Form; options: Option[]; path: Path }) {
  const inner = { ...form, depth: path.length };
  return (
    <div class="nested">
      <Fields form={inner} options={options} path={path} unfolded={isBlank(options, read(form, path))} />
      <UnknownKeys form={inner} options={options} path={path} />
    </div>
  );
}

function Remove({ form, path, what }: { form: Form; path: Path; what: string }) {
  function remove(event: MouseEvent) {
    (event.currentTarget as HTMLElement).closest<HTMLElement>(".inspector")?.focus({ preventScroll: true });
    write(form, path, undefined);
    focusControl(path);
  }
  return form.draft.editable ? <IconButton small icon="close" label={`Remove ${what}`} disabled={!form.draft.open} onClick={remove} /> : null;
}

/** The last row is blank, and what is put in it is appended. */
function List({ form, option, path, control }: ValueProps) {
  const value = read(form, path);
  const items = Array.isArray(value) ? value : [];

  function raise(index: number) {
    form.draft.edit([
      { op: "set", path: [...path, index - 1], value: items[index]! },
      { op: "set", path: [...path, index], value: items[index - 1]! },
    ]);
    focusControl([...path, index - 1]);
  }

  return (
    <>
      {Array.from({ length: items.length + (form.draft.editable ? 1 : 0) }, (_, index) => {
        const place = [...path, index];
        const label = `${option.name} ${index + 1}`;
        const exists = index < items.length;
        const own = { ...control, id: index === 0 ? control.id : undefined, name: controlName(place), "aria-label": label, "aria-invalid": hasError(form, place) };
        return (
          <div key={index} class={exists ? "member" : "member blank"}>
            <One form={form} option={option} path={place} control={own} member />
            {/* A date would not come back from JSON as a date, so values of any kind are not moved. */}
            {exists && items.length > 1 && option.kind !== "any" && form.draft.editable && (
              <IconButton small icon="up" label={`Move ${label} up`} disabled={index === 0 || !form.draft.open} onClick={() => raise(index)} />
            )}
            {exists && <Remove form={form} path={place} what={label} />}
          </div>
        );
      })}
    </>
  );
}

function Keyed({ form, option, path, control }: ValueProps) {
  const keys = Object.keys(read(form, path) ?? {});
  const ofColumns = option.kind === "type" || form.declarations.common.includes(option);
  const suggestions = ofColumns ? columnsFor(form, option).map(({ label }) => label) : [];
  const shared = { taken: keys, suggestions, readOnly: !form.draft.open };

  function add(key: string) {
    write(form, [...path, key], option.kind === "table" ? {} : "");
    focusControl([...path, key]);
  }

  function rename(key: string, name: string) {
    form.draft.edit([{ op: "rename", path: [...path, key], value: name }]);
    focusControl([...path, name]);
  }

  return (
    <>
      {keys.map((key) => {
        const place = [...path, key];
        const own = { ...control, id: undefined, name: controlName(place), "aria-label": `${option.name} ${key}`, "aria-invalid": hasError(form, place) };
        return (
          <div key={key} class="member keyed">
            <NameInput {...shared} label={`Name of ${option.name} ${key}`} value={key} onName={(name) => rename(key, name)} />
            <One form={form} option={option} path={place} control={own} member />
            <Remove form={form} path={place} what={key} />
          </div>
        );
      })}
      {form.draft.editable && (
        <div class="member blank">
          <NameInput {...shared} name={control.name} label={`New name in ${option.name}`} placeholder="Add a name, then Enter" value="" onName={add} />
        </div>
      )}
    </>
  );
}

/** Keys that no declaration explains, such as those left by a change of type. */
export function UnknownKeys({ form, options, path, besides }: FieldsProps & { besides?: string }) {
  const table = read(form, path);
  const unknown = Object.entries(isTable(table) ? table : {}).filter(([key]) => key !== besides && !options.some(({ name }) => name === key));
  return (
    <>
      {unknown.map(([key, value]) => (
        <div key={key} class="member unknown">
          <code>
            {key} = {showAny(value)}
          </code>
          <span class="field-error">unknown key</span>
          <Remove form={form} path={[...path, key]} what={key} />
        </div>
      ))}
    </>
  );
}

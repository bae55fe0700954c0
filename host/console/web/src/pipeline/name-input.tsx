import { useId, useState } from "preact/hooks";
import { TextInput, toast } from "../ui";

interface Props {
  label: string;
  name?: string;
  /** Empty for a name that is yet to be given. */
  value: string;
  taken: string[];
  suggestions?: string[];
  placeholder?: string;
  readOnly: boolean;
  onName: (name: string) => void;
}

/** A name that takes effect on Enter or on leaving the box, as half a name may be another's. */
export function NameInput({ label, name: controlName, value, taken, suggestions = [], placeholder, readOnly, onName }: Props) {
  const listId = useId();
  const [typed, setTyped] = useState<string>();
  const clashes = typed !== undefined && typed !== value && taken.includes(typed);

  function commit(event: Event & { currentTarget: HTMLInputElement }) {
    const name = event.currentTarget.value.trim();
    // Taking the name can take the focus, which would commit it again.
    event.currentTarget.value = value;
    setTyped(undefined);
    if (name === "" || name === value.trim()) return;
    if (taken.includes(name)) toast(`The name ${name} is taken.`, "danger");
    else onName(name);
  }

  return (
    <>
      <TextInput
        mono
        name={controlName}
        aria-label={label}
        aria-invalid={clashes}
        data-own-undo={typed !== undefined || undefined}
        list={suggestions.length > 0 ? listId : undefined}
        placeholder={placeholder}
        readOnly={readOnly}
        value={typed ?? value}
        onValue={setTyped}
        onBlur={commit}
        onKeyDown={(event) => {
          if (event.key === "Enter" && !event.isComposing) commit(event);
          else if (event.key === "Escape") setTyped(undefined);
        }}
      />
      {suggestions.length > 0 && (
        <datalist id={listId}>
          {suggestions.map((name) => !taken.includes(name) && <option value={name} />)}
        </datalist>
      )}
    </>
  );
}

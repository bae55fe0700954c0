import { useId, useLayoutEffect, useState } from "preact/hooks";
import type { NodeType } from "../api";
import { Dialog, Icon, TextInput } from "../ui";
import { roleIcons, roleOf } from "./declarations";

interface Props {
  types: NodeType[];
  /** The node that the new one will read. */
  after?: string;
  onPick: (type: NodeType) => void;
  onClose: () => void;
}

const roles = ["source", "target", "step"];

/** Finds a type of node by its name or its summary. */
export function Palette({ types, after, onPick, onClose }: Props) {
  const id = useId();
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const words = query.trim().toLowerCase();
  const closeness = ({ type, summary }: NodeType) => [type === words, type.startsWith(words), type.includes(words), summary.toLowerCase().includes(words)].indexOf(true);
  const found = types
    .filter((type) => closeness(type) >= 0)
    .sort((a, b) => closeness(a) - closeness(b) || roles.indexOf(roleOf(a)) - roles.indexOf(roleOf(b)));

  useLayoutEffect(() => document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" }), [active]);

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
    if (step === undefined || found.length === 0) return;
    event.preventDefault();
    setActive((active + step) % found.length);
  }

  return (
    <Dialog title={after === undefined ? "Add a node" : `Add a node after ${after}`} onClose={onClose} onSubmit={() => found[active] && onPick(found[active])}>
      <TextInput
        role="combobox"
        aria-label="Search node types"
        aria-expanded
        aria-controls={id}
        aria-activedescendant={`${id}-${active}`}
        placeholder="Search, as in “join” or “duplicate”"
        value={query}
        onValue={(text) => {
          setQuery(text);
          setActive(0);
        }}
        onKeyDown={onKeyDown}
      />
      <ul id={id} class="palette" role="listbox" aria-label="Node types" tabIndex={-1}>
        {found.map((type, index) => (
          <li key={type.type} id={`${id}-${index}`} class={roleOf(type)} role="option" aria-selected={index === active} onClick={() => onPick(type)}>
            <span class="role-icon">
              <Icon name={roleIcons[roleOf(type)]} />
            </span>
            <div>
              <strong>{type.type}</strong>
              <p class="field-hint">{type.summary}</p>
            </div>
          </li>
        ))}
        {found.length === 0 && <li class="muted">No type of node matches.</li>}
      </ul>
    </Dialog>
  );
}

import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

interface Props<Id extends string> {
  label: string;
  tabs: { id: Id; label: string; count?: number }[];
  selected: Id;
  onSelect: (id: Id) => void;
  /** The selected tab's content. */
  children?: ComponentChildren;
}

export function Tabs<Id extends string>({ label, tabs, selected, onSelect, children }: Props<Id>) {
  const prefix = useId();
  function move(event: KeyboardEvent) {
    const at = tabs.findIndex((tab) => tab.id === selected);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    const tab = to === undefined ? undefined : tabs.at(to);
    if (!tab) return;
    event.preventDefault();
    onSelect(tab.id);
    document.getElementById(`${prefix}-${tab.id}`)?.focus();
  }
  return (
    <>
      <div class="tabs" role="tablist" aria-label={label} onKeyDown={move}>
        {tabs.map((tab) => (
          <button
            key={tab.id}
            id={`${prefix}-${tab.id}`}
            type="button"
            role="tab"
            aria-selected={tab.id === selected}
            tabIndex={tab.id === selected ? 0 : -1}
            onClick={() => onSelect(tab.id)}
          >
            {tab.label}
            {!!tab.count && <span class="tab-count">{tab.count.toLocaleString("en-US")}</span>}
          </button>
        ))}
      </div>
      {children && (
        <div class="tab-panel" role="tabpanel" aria-labelledby={`${prefix}-${selected}`}>
          {children}
        </div>
      )}
    </>
  );
}

import { useEffect, useRef, useState } from "preact/hooks";
import { navigate, type Route, setQuery } from "../router";
import { Icon } from "../ui";

function isTyping(event: KeyboardEvent): boolean {
  const target = event.composedPath()[0];
  return target instanceof HTMLElement && (target.isContentEditable || !!target.closest("input, textarea, select, dialog"));
}

/** Enter opens the search page, and there the results follow the typing. */
export function SearchBox({ route: { path, query } }: { route: Route }) {
  const input = useRef<HTMLInputElement>(null);
  const searching = path === "/search";
  const asked = (searching && query.q) || "";
  const [text, setText] = useState(asked);
  useEffect(() => setText(asked), [asked, path]);

  useEffect(() => {
    if (!searching || text === asked) return;
    const timer = setTimeout(() => setQuery({ q: text }), 200);
    return () => clearTimeout(timer);
  }, [text, asked, searching]);

  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping(event)) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  function submit(event: Event) {
    event.preventDefault();
    navigate("/search", { q: text, domain: query.domain, tag: query.tag });
  }

  return (
    <form class="search-box" role="search" onSubmit={submit}>
      <Icon name="search" />
      <input
        ref={input}
        class="input"
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder="Search tables, columns and pipelines"
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <kbd aria-hidden="true">/</kbd>
    </form>
  );
}

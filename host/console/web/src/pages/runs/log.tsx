import { useLayoutEffect, useRef } from "preact/hooks";
import { api, type LogEntry } from "../../api";
import { formatTime } from "../../format";
import { useLoad } from "../../load";
import { Empty, Loaded } from "../../ui";

export function RunLog({ id, active }: { id: string; active: boolean }) {
  const known = useRef<LogEntry[]>([]);
  // One more read follows the run's end, for its last entries.
  const wasActive = useRef(active);
  const isActive = useRef(active);
  isActive.current = active;

  async function readOn() {
    wasActive.current = isActive.current;
    let entries = known.current;
    for (;;) {
      const page = await api.runLog(id, entries.at(-1)?.number);
      if (!page.length) return (known.current = entries);
      entries = [...entries, ...page];
      if (wasActive.current) return (known.current = entries);
    }
  }

  const load = useLoad(readOn, [id], () => wasActive.current && 800);
  return (
    <Loaded load={load}>
      {(entries) =>
        entries.length ? (
          <Entries entries={entries} follow={active} />
        ) : (
          <Empty icon="file" title="The log is empty">
            {active ? "Entries appear here as the run makes them." : "This run had nothing to report."}
          </Empty>
        )
      }
    </Loaded>
  );
}

function Entries({ entries, follow }: { entries: LogEntry[]; follow: boolean }) {
  const box = useRef<HTMLDivElement>(null);
  const atEnd = useRef(follow);
  useLayoutEffect(() => {
    if (atEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [entries.length]);
  function onScroll() {
    const { scrollHeight, scrollTop, clientHeight } = box.current!;
    atEnd.current = scrollHeight - scrollTop - clientHeight < 8;
  }
  return (
    <div ref={box} class="card log mono" role="log" aria-label="Log" tabIndex={0} onScroll={onScroll}>
      {entries.map((entry) => (
        <div key={entry.number} class="log-entry" data-level={entry.level.toLowerCase()}>
          <time dateTime={entry.time} title={formatTime(entry.time)}>
            {formatTime(entry.time).slice(-8)}
          </time>
          <span class="log-level">{entry.level}</span>
          <span class="log-text">
            {entry.node && <strong>{entry.node}: </strong>}
            {entry.text}
          </span>
        </div>
      ))}
    </div>
  );
}

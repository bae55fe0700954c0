import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formatRelative, formatTime } from "../format";
import { Icon } from "./icon";

interface HeaderProps {
  title: string;
  /** The list that this page belongs to. */
  parent?: { label: string; href: string };
  badges?: ComponentChildren;
  summary?: ComponentChildren;
  /** Buttons and filters. */
  children?: ComponentChildren;
}

/** The top of a page, which also names the browser's tab. */
export function PageHeader({ title, parent, badges, summary, children }: HeaderProps) {
  useEffect(() => {
    document.title = `${title} · weft`;
  }, [title]);
  return (
    <header class="page-header">
      <div class="page-heading">
        <div class="page-title">
          {parent && (
            <a class="page-parent" href={parent.href}>
              {parent.label}
              <Icon name="right" size={14} />
            </a>
          )}
          <h1>{title}</h1>
          {badges}
        </div>
        {summary && <p class="muted">{summary}</p>}
      </div>
      {children && <div class="row">{children}</div>}
    </header>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="section">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** Labelled values in a strip. Those without a value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts card">
      {Object.entries(facts).map(
        ([label, value]) =>
          (value === 0 || !!value) && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Time({ time }: { time: string }) {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 30000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time dateTime={time} title={formatTime(time)}>
      {formatRelative(time)}
    </time>
  );
}

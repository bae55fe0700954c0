import type { ComponentChildren } from "preact";
import { ApiError, type Diagnostic } from "../api";
import type { Load } from "../load";
import { Button } from "./button";
import { Icon, type IconName } from "./icon";

export function Empty(props: { icon?: IconName; title: string; action?: ComponentChildren; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon name={props.icon ?? "info"} size={20} />
      </span>
      <h2>{props.title}</h2>
      {props.children && <p>{props.children}</p>}
      {props.action}
    </div>
  );
}

export function Loading({ label = "Loading" }: { label?: string }) {
  return (
    <div class="loading" role="status">
      <Icon name="spinner" /> {label}…
    </div>
  );
}

const noticeIcons = { accent: "info", success: "success", warning: "warning", danger: "error" } as const;

export function Notice({ tone = "accent", children }: { tone?: keyof typeof noticeIcons; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "danger" ? "alert" : undefined}>
      <Icon name={noticeIcons[tone]} />
      <div>{children}</div>
    </div>
  );
}

export function Diagnostics({ diagnostics }: { diagnostics: Diagnostic[] }) {
  return (
    <>
      {diagnostics.map(({ severity, message, hint, file, line, node }) => (
        <Notice tone={severity === "error" ? "danger" : "warning"}>
          <div>{message}</div>
          {hint && <div class="muted">{hint}</div>}
          {(node || line) && <div class="muted mono">{[line && `${file ?? ""}:${line}`, node].filter(Boolean).join(" · ")}</div>}
        </Notice>
      ))}
    </>
  );
}

export function ErrorNotice({ error }: { error: Error }) {
  const diagnostics = error instanceof ApiError ? error.diagnostics : [];
  return diagnostics.length ? <Diagnostics diagnostics={diagnostics} /> : <Notice tone="danger">{error.message}</Notice>;
}

const failures: Record<number, string> = { 0: "No connection", 403: "Your role does not allow this", 404: "Not found" };

export function ErrorState({ error, retry }: { error: Error; retry?: () => void }) {
  const refusal = error instanceof ApiError ? error : undefined;
  const diagnostics = refusal?.diagnostics ?? [];
  return (
    <div class="error-state" role="alert">
      <Empty
        icon="warning"
        title={failures[refusal?.status ?? -1] ?? "This could not be loaded"}
        action={retry && <Button icon="refresh" onClick={retry}>Try again</Button>}
      >
        {!diagnostics.length && error.message}
      </Empty>
      <Diagnostics diagnostics={diagnostics} />
    </div>
  );
}

/** Shows the loading and error states of useLoad, or else what children makes of the data. */
export function Loaded<T>({ load, children }: { load: Load<T>; children: (data: T) => ComponentChildren }) {
  if (load.data === undefined) return load.error ? <ErrorState error={load.error} retry={load.reload} /> : <Loading />;
  return (
    <>
      {load.error && <Notice tone="warning">This may be out of date. {load.error.message}</Notice>}
      {children(load.data)}
    </>
  );
}

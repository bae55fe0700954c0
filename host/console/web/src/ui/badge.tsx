import type { ComponentChildren } from "preact";
import type { Run, RunStatus } from "../api";
import { Icon, type IconName } from "./icon";

export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";

export function Badge(props: { tone?: Tone; icon?: IconName; title?: string; children: ComponentChildren }) {
  return (
    <span class={`badge ${props.tone ?? "neutral"}`} title={props.title}>
      {props.icon && <Icon name={props.icon} size={13} />}
      {props.children}
    </span>
  );
}

const statuses: Record<RunStatus, [Tone, IconName, string]> = {
  planning: ["accent", "spinner", "Planning"],
  running: ["accent", "spinner", "Running"],
  succeeded: ["success", "success", "Succeeded"],
  failed: ["danger", "error", "Failed"],
  cancelled: ["neutral", "cancelled", "Cancelled"],
  killed: ["warning", "warning", "Killed"],
};

export function StatusBadge({ status }: { status: RunStatus }) {
  const [tone, icon, label] = statuses[status] ?? ["neutral", "info", status];
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}

export const isActive = (run?: Run | null) => run?.status === "planning" || run?.status === "running";

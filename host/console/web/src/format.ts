export const formatCount = (count: number) => count.toLocaleString("en-US");

export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export function formatSeconds(seconds: number): string {
  if (seconds < 0.001) return "<1 ms";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

const relative = new Intl.RelativeTimeFormat("en");
const units = [["year", 31536000], ["month", 2592000], ["day", 86400], ["hour", 3600], ["minute", 60]] as const;

/** As in "5 minutes ago" or "in 2 hours". */
export function formatRelative(time: string): string {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const unit = units.find(([, length]) => Math.abs(seconds) >= length);
  if (unit) return relative.format(Math.round(seconds / unit[1]), unit[0]);
  return seconds > 1 ? "within a minute" : "just now";
}

/** As in "2026-01-31 14:05:09", in the browser's time zone. */
export const formatTime = (time: string) => new Date(time).toLocaleString("sv-SE");

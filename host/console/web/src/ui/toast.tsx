import { useEffect, useState } from "preact/hooks";
import { IconButton } from "./button";
import { Icon } from "./icon";

interface Toast {
  text: string;
  tone: "success" | "danger";
}

let show: (toast: Toast) => void = () => {};

export function toast(text: string, tone: Toast["tone"] = "success") {
  show({ text, tone });
}

export function Toasts() {
  const [toasts, setToasts] = useState<Toast[]>([]);
  const dismiss = (gone: Toast) => setToasts((all) => all.filter((toast) => toast !== gone));
  useEffect(() => {
    show = (toast) => {
      setToasts((all) => [...all.slice(-3), toast]);
      setTimeout(() => dismiss(toast), toast.tone === "danger" ? 20000 : 4000);
    };
  }, []);
  return (
    <div class="toasts" aria-live="polite">
      {toasts.map((toast) => (
        <div key={toast} class={`toast ${toast.tone}`}>
          <Icon name={toast.tone === "danger" ? "error" : "success"} />
          <span>{toast.text}</span>
          <IconButton small icon="close" label="Dismiss" onClick={() => dismiss(toast)} />
        </div>
      ))}
    </div>
  );
}

/** Gives whether an action is under way, and a function that does one and shows its failure as a toast. */
export function useAction(): [boolean, (action: () => Promise<unknown>) => Promise<void>] {
  const [busy, setBusy] = useState(false);
  async function act(action: () => Promise<unknown>) {
    setBusy(true);
    try {
      await action();
    } catch (error) {
      toast((error as Error).message, "danger");
    }
    setBusy(false);
  }
  return [busy, act];
}

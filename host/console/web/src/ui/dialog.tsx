import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, IconButton } from "./button";
import { ErrorNotice } from "./states";

interface Props {
  title: string;
  onClose: () => void;
  /** The main button's label. Enter presses it too. */
  submit?: string;
  /** What it throws is shown in the dialog. It must close the dialog itself. */
  onSubmit?: () => unknown;
  danger?: boolean;
  wide?: boolean;
  /** Further buttons. */
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** A modal dialog, open for as long as it is rendered. The focus goes to its first field, and returns afterwards. */
export function Dialog({ title, onClose, submit, onSubmit, danger, wide, actions, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    element.querySelector<HTMLElement>("input, select, textarea, footer button")?.focus();
    return () => element.close();
  }, []);

  async function send(event: Event) {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    setError(undefined);
    try {
      await onSubmit?.();
    } catch (failure) {
      setError(failure as Error);
    }
    setBusy(false);
  }

  return (
    <dialog ref={dialog} class={wide ? "dialog wide" : "dialog"} aria-labelledby={id} onClose={onClose}>
      <form onSubmit={send}>
        <header>
          <h2 id={id}>{title}</h2>
          <IconButton icon="close" label="Close" onClick={onClose} />
        </header>
        <div class="dialog-body">
          {children}
          {error && <ErrorNotice error={error} />}
        </div>
        {(submit || actions) && (
          <footer>
            <Button onClick={onClose}>Cancel</Button>
            {actions}
            {submit && (
              <Button type="submit" variant={danger ? "danger" : "primary"} busy={busy}>
                {submit}
              </Button>
            )}
          </footer>
        )}
      </form>
    </dialog>
  );
}

/** Asks before something is lost, and closes once onConfirm has succeeded. */
export function ConfirmDialog(props: { title: string; confirm: string; onConfirm: () => unknown; onClose: () => void; children: ComponentChildren }) {
  async function confirm() {
    await props.onConfirm();
    props.onClose();
  }
  return (
    <Dialog title={props.title} submit={props.confirm} danger onSubmit={confirm} onClose={props.onClose}>
      <p>{props.children}</p>
    </Dialog>
  );
}

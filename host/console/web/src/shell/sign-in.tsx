import { useEffect, useRef, useState } from "preact/hooks";
import { api, ApiError } from "../api";
import { Button, Field, Notice, TextInput } from "../ui";
import { tokenIn } from "./token";

export function SignIn({ expired, onToken }: { expired: boolean; onToken: (token: string) => void }) {
  const [text, setText] = useState("");
  const [error, setError] = useState("");
  const [busy, setBusy] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    document.title = "Sign in · weft";
    // A modal dialog of the hidden pages would keep the keyboard from this form.
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    form.current?.querySelector("input")?.focus();
  }, []);

  async function submit(event: Event) {
    event.preventDefault();
    setBusy(true);
    try {
      await api.tryToken(tokenIn(text));
      onToken(tokenIn(text));
    } catch (failure) {
      setError(failure instanceof ApiError && failure.status === 401 ? "The server does not know this token." : (failure as Error).message);
    }
    setBusy(false);
  }

  return (
    <main class="sign-in">
      <form class="card" ref={form} onSubmit={submit}>
        <img src="logo.svg" alt="" width={40} height={40} />
        <h1>Sign in to weft</h1>
        <p class="muted">
          Open the link that <code>weft serve</code> printed when it started, or paste a token.
        </p>
        {expired && <Notice tone="warning">Your token is no longer valid. It has expired or been revoked, or the server was restarted.</Notice>}
        <Field label="Token" error={error}>
          <TextInput type="password" name="token" required mono value={text} onValue={setText} aria-invalid={!!error} />
        </Field>
        <Button type="submit" variant="primary" busy={busy}>
          Sign in
        </Button>
        <p class="field-hint">
          An admin can make you a token with <code>weft token</code>.
        </p>
      </form>
    </main>
  );
}

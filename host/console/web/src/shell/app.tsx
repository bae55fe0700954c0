import { useEffect, useState } from "preact/hooks";
import { api, tokenRefused } from "../api";
import { reloadAll, useLoad } from "../load";
import { SessionContext } from "../session";
import { recall, remember } from "../storage";
import { Loaded, Toasts } from "../ui";
import { Frame } from "./frame";
import { SignIn } from "./sign-in";
import { takeTokenFromLink } from "./token";

export function App() {
  const [token, setToken] = useState(() => recall("token"));
  const [refused, setRefused] = useState(false);

  function keep(next: string) {
    remember("token", next);
    setToken(next);
    setRefused(false);
    if (next) dispatchEvent(new Event(reloadAll));
  }

  useEffect(() => {
    addEventListener("hashchange", () => takeTokenFromLink() && keep(recall("token")));
    addEventListener(tokenRefused, () => setRefused(true));
    // Another tab has signed in or out.
    addEventListener("storage", (event) => event.key === "weft.token" && keep(recall("token")));
  }, []);

  return (
    <>
      {token && <SignedIn hidden={refused} onSignOut={() => keep("")} />}
      {(!token || refused) && <SignIn expired={refused} onToken={keep} />}
      <Toasts />
    </>
  );
}

// The pages stay alive behind the sign-in form, so that a token's expiry loses no unsaved draft.
function SignedIn({ hidden, onSignOut }: { hidden: boolean; onSignOut: () => void }) {
  const session = useLoad(api.session, [], () => 60000);
  return (
    <div hidden={hidden}>
      <Loaded load={{ ...session, error: session.data ? undefined : session.error }}>
        {(data) => (
          <SessionContext.Provider value={data}>
            <Frame onSignOut={onSignOut} />
          </SessionContext.Provider>
        )}
      </Loaded>
    </div>
  );
}

import { api } from "../api";
import { useLoad } from "../load";
import { PipelinePage } from "../pipeline";
import { useRoute } from "../router";
import { SessionContext } from "../session";
import { Loaded, Toasts } from "../ui";
import { takeTokenFromLink } from "./token";

takeTokenFromLink();

export function App() {
  const { path, query } = useRoute();
  return (
    <Loaded load={useLoad(api.session, [])}>
      {(session) => (
        <SessionContext.Provider value={session}>
          <main>{path === "/pipeline" && <PipelinePage key={query.file} file={query.file ?? ""} />}</main>
          <Toasts />
        </SessionContext.Provider>
      )}
    </Loaded>
  );
}

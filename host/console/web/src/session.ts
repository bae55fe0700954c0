import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Role, Session } from "./api";

export const SessionContext = createContext<Session>(undefined as never);
export const useSession = () => useContext(SessionContext);

const rank: Record<Role, number> = { viewer: 0, editor: 1, admin: 2 };

/** Whether the session has the role in a domain: "*" asks for all domains, and none for any. */
export function may(session: Session, role: Role, domain?: string): boolean {
  return session.roles.some(
    (held) => rank[held.role] >= rank[role] && (domain === undefined || held.domain === "*" || held.domain === domain),
  );
}

import { setQuery, shownHash } from "../router";
import { remember } from "../storage";

/** The token in a printed link, or the text itself if it is no link. */
export const tokenIn = (text: string) => text.trim().replace(/^.*#token=/, "");

/** Keeps the token of a link, and takes it out of the address and the browser's history. */
export function takeTokenFromLink(): boolean {
  if (!location.hash.startsWith("#token=")) return false;
  remember("token", tokenIn(location.hash));
  history.replaceState(null, "", shownHash().startsWith("#/") ? shownHash() : "#/");
  setQuery({});
  return true;
}

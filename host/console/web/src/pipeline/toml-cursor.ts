// Finds what the cursor stands on in TOML that may be unfinished, where the server's outline cannot help.

export interface Cursor {
  /** The keys that lead to it, without list positions. For a key, those of its table. */
  keys: string[];
  on: "key" | "string" | "other";
  /** What stands before it of the key or the string. */
  typed: string;
}

// A string's closing quotes are captured, so that one still open at the cursor can be told.
const tokens = /#.*|"""(?:\\[^]|[^\\])*?(?:(""")|$)|'''[^]*?(?:(''')|$)|"(?:\\.|[^"\\\n])*(")?|'[^'\n]*(')?|[\w-]+|[^ \t]/g;

export function cursorAfter(text: string): Cursor {
  let header: string[] = [];
  let inHeader = false;
  let keys: string[] = [];
  let wantsKey = true;
  const open: { bracket: string; keys: string[] }[] = [];
  const outer = () => [...header, ...open.flatMap((level) => level.keys)];

  for (const match of text.matchAll(tokens)) {
    const token = match[0];
    const last = match.index + token.length === text.length;
    const quote = /^(?:"""|'''|"|')/.exec(token)?.[0];
    if (token.startsWith("#")) {
      if (last) return { keys: [], on: "other", typed: "" };
    } else if (quote || /^[\w-]/.test(token)) {
      const unfinished = last && !match.slice(1).some(Boolean);
      if (unfinished && !inHeader && wantsKey === !quote) {
        return { keys: [...outer(), ...keys], on: quote ? "string" : "key", typed: token.slice(quote?.length) };
      }
      if (wantsKey) (inHeader ? header : keys).push(quote ? token.slice(1, -1) : token);
    } else if (token === "\n") {
      if (open.length === 0) [keys, wantsKey, inHeader] = [[], true, false];
    } else if (token === "=") {
      wantsKey = false;
    } else if (token === "[" && wantsKey && open.length === 0) {
      [header, inHeader] = [[], true];
    } else if (token === "[" || token === "{") {
      open.push({ bracket: token, keys });
      [keys, wantsKey] = [[], token === "{"];
    } else if ((token === "]" || token === "}") && !inHeader) {
      [keys, wantsKey] = [open.pop()?.keys ?? [], false];
    } else if (token === ",") {
      [keys, wantsKey] = [[], open.at(-1)?.bracket === "{"];
    }
  }
  return { keys: [...outer(), ...keys], on: wantsKey && !inHeader ? "key" : "other", typed: "" };
}

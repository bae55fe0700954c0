// What the browser remembers. Where storage is turned off, values last as long as the page.
const fallback = new Map<string, string>();

export function recall(key: string): string {
  try {
    return localStorage.getItem(`weft.${key}`) ?? fallback.get(key) ?? "";
  } catch {
    return fallback.get(key) ?? "";
  }
}

export function remember(key: string, value: string) {
  try {
    if (value) localStorage.setItem(`weft.${key}`, value);
    else localStorage.removeItem(`weft.${key}`);
  } catch {
    fallback.set(key, value);
  }
}

import { useEffect, useState } from "preact/hooks";
import { ApiError } from "./api";

export interface Load<T> {
  data?: T;
  error?: Error;
  /** Loads again, and keeps the data meanwhile. */
  reload: () => void;
}

/** This event on the window makes every useLoad with a failure or a timer load again, as after signing in. */
export const reloadAll = "weft-reload";

const isTransient = (error: unknown) => error instanceof ApiError && (error.status === 0 || error.status >= 500);

/**
 * Loads data whenever keys change, and drops answers that come too late.
 * If again gives a number of milliseconds, the data is loaded again after it while the page is visible.
 */
export function useLoad<T>(load: () => Promise<T>, keys: unknown[], again?: (data: T) => number | false): Load<T> {
  const key = JSON.stringify(keys);
  const [state, setState] = useState<{ key: string; data?: T; error?: Error }>({ key });
  const [round, setRound] = useState(0);
  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    let polling = false;
    let failed = false;
    const later = (delay: number) => {
      timer = setTimeout(() => (document.hidden ? later(500) : fetchNow()), delay);
    };
    const fetchNow = async () => {
      try {
        const data = await load();
        if (!wanted) return;
        failed = false;
        setState({ key, data });
        const delay = again?.(data);
        polling = !!delay;
        if (delay) later(delay);
      } catch (error) {
        if (!wanted) return;
        failed = true;
        setState((last) => ({ key, data: last.key === key ? last.data : undefined, error: error as Error }));
        if (polling && isTransient(error)) later(3000);
      }
    };
    const resume = () => (failed || polling) && setRound((n) => n + 1);
    addEventListener(reloadAll, resume);
    fetchNow();
    return () => {
      removeEventListener(reloadAll, resume);
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, round]);
  const current = state.key === key ? state : undefined;
  return { data: current?.data, error: current?.error, reload: () => setRound((n) => n + 1) };
}

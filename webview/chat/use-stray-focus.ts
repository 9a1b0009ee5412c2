import type { RefObject } from 'preact';
import { useEffect } from 'preact/hooks';

/** Gives `field` the focus when no element has it: VS Code focuses only the page, and a button that was pressed may have gone. */
export function useStrayFocus(field: RefObject<HTMLElement | null>): void {
  const take = (): void => {
    if (document.hasFocus() && document.activeElement === document.body) field.current?.focus();
  };
  useEffect(take);
  useEffect(() => {
    window.addEventListener('focus', take);
    return () => window.removeEventListener('focus', take);
  }, []);
}

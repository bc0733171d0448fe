import { create } from 'zustand';

export const THEMES = ['system', 'light', 'dark'] as const;
type Theme = (typeof THEMES)[number];

const KEY = 'interlock-theme';
const YEAR_SECONDS = 365 * 86_400;
const systemIsLight = matchMedia('(prefers-color-scheme: light)');

/** A browser's console has a new port each time, which only a cookie ignores. The desktop app's scheme has no cookies. */
const stored = window.interlock
  ? { read: () => localStorage.getItem('theme'), write: (theme: Theme) => localStorage.setItem('theme', theme) }
  : {
      read: () => THEMES.find((theme) => document.cookie.split('; ').includes(`${KEY}=${theme}`)),
      write(theme: Theme) {
        // biome-ignore lint/suspicious/noDocumentCookie: the theme must be read before the first paint
        document.cookie = `${KEY}=${theme}; Max-Age=${YEAR_SECONDS}; SameSite=Strict`;
      },
    };

export const useTheme = create<{ theme: Theme }>(() => ({
  theme: THEMES.find((theme) => theme === stored.read()) ?? 'system',
}));

export function followTheme(): void {
  const apply = () => {
    const { theme } = useTheme.getState();
    stored.write(theme);
    document.documentElement.dataset.theme = theme !== 'system' ? theme : systemIsLight.matches ? 'light' : 'dark';
  };
  apply();
  useTheme.subscribe(apply);
  systemIsLight.addEventListener('change', apply);
}

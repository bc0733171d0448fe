/** What differs between desktops, as plain data and pure functions, testable without Electron. */

/** As in electron-builder.yml. Windows shows notifications only under the id of the installed shortcut. */
export const APP_ID = 'dev.interlock.console';

export const STOP_SHORTCUT = 'CommandOrControl+Alt+.';

/** Without the second, GNOME's portal is not asked to bind a shortcut. */
export const WAYLAND_FEATURES = 'GlobalShortcutsPortal,GlobalShortcutsPortalPreferredTrigger';

export const isWayland = (platform: string, env: NodeJS.ProcessEnv): boolean =>
  platform === 'linux' && (env.XDG_SESSION_TYPE === 'wayland' || Boolean(env.WAYLAND_DISPLAY));

/**
 * The tray's Stop. On Wayland `register` reports success before the desktop has agreed, and a refusal is never
 * reported, so there the shortcut is advertised only once a press of it has arrived.
 */
export function stopItem(shortcut: { registered: boolean; wayland: boolean; pressed: boolean }) {
  if (shortcut.pressed || (shortcut.registered && !shortcut.wayland))
    return { label: 'Stop the arm', accelerator: STOP_SHORTCUT };
  return { label: `Stop the arm (${shortcut.wayland ? 'no shortcut is known to work' : 'its shortcut is taken'})` };
}

/**
 * How to draw the eye to a new request. A notification can fail, as in an unsigned macOS app, or be muted, and GNOME
 * has no tray, so nothing depends on either. A hidden window has no taskbar entry to flash.
 */
export function attentionFor(window: { focused: boolean; visible: boolean; minimized: boolean }) {
  return { reveal: !window.visible && !window.minimized, flash: !window.focused, notify: !window.focused };
}

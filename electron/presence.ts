import { app, type BrowserWindow, dialog, globalShortcut, Menu, Notification, Tray } from 'electron';
import { type StopOutcome, stopAlarm } from '../common/stop.ts';
import { shippedFile } from '../proxy/config/shipped.ts';
import type { ConsoleState } from '../proxy/contract/operator.ts';
import { attentionFor, isWayland, STOP_SHORTCUT, stopItem } from './platform.ts';

export const iconPath = (name: string): string => shippedFile(`#dist/icons/${name}.png`);

/** Interlock outside its window: the tray, the badge, notifications, and Stop from anywhere. */
export class Presence {
  private readonly tray = new Tray(iconPath('tray'));
  private readonly shortcut = {
    wayland: isWayland(process.platform, process.env),
    pressed: false,
    registered: globalShortcut.register(STOP_SHORTCUT, () => {
      void this.stop('shortcut');
      this.shortcut.pressed = true;
      this.draw();
    }) as boolean,
  };
  private waiting: string[] = [];
  private notification?: Notification;

  constructor(
    private readonly sendStop: (channel: string) => Promise<StopOutcome>,
    private readonly window: BrowserWindow,
  ) {
    this.tray.on('click', () => window.show());
    window.on('focus', () => window.flashFrame(false));
    const stop = { label: 'Stop the arm', click: () => this.stop('menu') };
    Menu.setApplicationMenu(
      Menu.buildFromTemplate([
        { label: app.name, submenu: [stop, { type: 'separator' }, { role: 'close' }, { role: 'quit' }] },
        { role: 'editMenu' },
        {
          label: 'View',
          submenu: [{ role: 'resetZoom' }, { role: 'zoomIn' }, { role: 'zoomOut' }, { role: 'togglefullscreen' }],
        },
      ]),
    );
    this.draw();
  }

  show({ approvals }: Pick<ConsoleState, 'approvals'>): void {
    const before = this.waiting;
    this.waiting = approvals.map(({ id }) => id);
    if (before.join() === this.waiting.join()) return;
    this.draw();
    if (this.window.isDestroyed()) return;
    if (this.waiting.some((id) => !before.includes(id))) this.callOperator();
    if (this.waiting.length > 0) return;
    this.notification?.close();
    this.window.flashFrame(false);
  }

  /** It never takes the keyboard, so that a key meant for another application decides nothing. */
  private callOperator(): void {
    const { window } = this;
    const { reveal, flash, notify } = attentionFor({
      focused: window.isFocused(),
      visible: window.isVisible(),
      minimized: window.isMinimized(),
    });
    if (reveal) window.showInactive();
    // On macOS this bounces the icon in the Dock.
    if (flash) window.flashFrame(true);
    if (notify && Notification.isSupported()) this.notify();
  }

  private get status(): string {
    const { length } = this.waiting;
    return length ? `${length} ${length === 1 ? 'request waits' : 'requests wait'} for approval` : 'Nothing is waiting';
  }

  private draw(): void {
    app.setBadgeCount(this.waiting.length);
    this.tray.setImage(iconPath(this.waiting.length ? 'tray-waiting' : 'tray'));
    this.tray.setToolTip(`Interlock: ${this.status}`);
    this.tray.setContextMenu(
      Menu.buildFromTemplate([
        { label: this.status, enabled: false },
        { label: 'Open the console', click: () => this.window.show() },
        { ...stopItem(this.shortcut), click: () => this.stop('tray') },
        { type: 'separator' },
        { role: 'quit' },
      ]),
    );
  }

  /** It quotes no agent: some desktops read a notification as markup, and show it on a locked screen. */
  private notify(): void {
    this.notification?.close();
    this.notification = new Notification({ title: 'Interlock', body: this.status, icon: iconPath('app') });
    this.notification.on('click', () => this.window.show()).show();
  }

  private async stop(channel: string): Promise<void> {
    const stopping = this.sendStop(channel);
    this.window.show();
    const { problems } = await stopping;
    if (problems.length) await dialog.showMessageBox({ type: 'error', message: stopAlarm(problems) });
  }
}

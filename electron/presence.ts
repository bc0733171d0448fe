import { app, dialog, globalShortcut, Menu, Notification, Tray } from 'electron';
import { type StopOutcome, stopAlarm } from '../common/stop.ts';
import { shippedFile } from '../proxy/config/shipped.ts';
import type { ConsoleState } from '../proxy/contract/operator.ts';

const STOP_SHORTCUT = 'CommandOrControl+Alt+.';

export const iconPath = (name: string): string => shippedFile(`#dist/icons/${name}.png`);

/** Interlock outside its window: the tray, the badge, notifications, and Stop from anywhere. */
export class Presence {
  private readonly tray = new Tray(iconPath('tray'));
  private readonly hasShortcut = globalShortcut.register(STOP_SHORTCUT, () => this.stop('shortcut'));
  private waiting: string[] = [];
  private notification?: Notification;

  constructor(
    private readonly sendStop: (channel: string) => Promise<StopOutcome>,
    private readonly window: { show(): void; isFocused(): boolean },
  ) {
    this.tray.on('click', () => window.show());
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
    if (this.waiting.length === 0) this.notification?.close();
    if (this.waiting.some((id) => !before.includes(id)) && !this.window.isFocused()) this.notify();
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
        {
          label: this.hasShortcut ? 'Stop the arm' : 'Stop the arm (its shortcut is taken)',
          accelerator: this.hasShortcut ? STOP_SHORTCUT : undefined,
          click: () => this.stop('tray'),
        },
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

import { contextBridge, ipcRenderer } from 'electron';
import type { DesktopBridge } from '../proxy/contract/desktop.ts';

const bridge: DesktopBridge = {
  connect(onmessage, onclose) {
    for (const channel of ['operator:message', 'operator:closed']) ipcRenderer.removeAllListeners(channel);
    ipcRenderer.on('operator:message', (_event, message) => onmessage(message));
    ipcRenderer.once('operator:closed', () => onclose());
    ipcRenderer.send('operator:connect');
  },
  send: (message) => ipcRenderer.send('operator:message', message),
  stop: () => ipcRenderer.invoke('stop'),
};

contextBridge.exposeInMainWorld('interlock', bridge);

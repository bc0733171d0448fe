import './host/no-eval.ts';
import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import './ui/theme.css';
import { createRoot } from 'react-dom/client';
import { keepWatch, stayConnected } from './host/connection.ts';
import { browserTransport, desktopTransport } from './host/transports.ts';
import { App } from './shell/App.tsx';
import { listenForKeys } from './ui/input.ts';
import { followTheme } from './ui/theme.ts';

followTheme();
listenForKeys();
keepWatch();
const desktop = window.interlock;
stayConnected(desktop ? 'desktop' : 'browser', desktop ? async () => desktopTransport(desktop) : browserTransport);
createRoot(document.getElementById('root') as HTMLElement).render(<App />);

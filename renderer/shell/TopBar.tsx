import { Bot, Cable, Keyboard, MonitorCog, Moon, OctagonX, Play, RotateCcw, Square, Sun, Unplug } from 'lucide-react';
import icon from '../../assets/icon.svg';
import { visible } from '../../proxy/contract/visible.ts';
import { send, stopArm } from '../host/connection.ts';
import { useConnected, useHost, useMayMove, useTelemetry } from '../host/stores.ts';
import { Operators } from '../operators/Operators.tsx';
import { chord, KEYS, onFirstClick, shortcut } from '../ui/input.ts';
import { THEMES, useTheme } from '../ui/theme.ts';
import { counted } from '../ui/words.ts';
import { NUMBERED } from './open-tab.ts';

const CONNECTION = { connecting: 'Connecting', connected: 'Connected', lost: 'Disconnected' };
const THEME_ICONS = { system: MonitorCog, light: Sun, dark: Moon };

export function TopBar() {
  const connection = useHost(({ connection }) => connection);
  const frozen = useHost(({ outage }) => outage?.kind === 'frozen');
  const clients = useHost(({ state }) => state?.clients) ?? [];
  const mayMove = useMayMove();
  const stopped = useTelemetry(({ stop }) => stop !== null);
  const simulated = useTelemetry(({ latest }) => latest?.simulated);
  const isReal = useHost(({ state }) => state?.hasRealArm);
  return (
    <header className="top-bar">
      <div className="context">
        <img src={icon} alt="" />
        <h1>Interlock</h1>
        {simulated === true && <span className="chip">Simulation</span>}
        {(isReal || simulated === false) && <span className="hardware">Real arm</span>}
        <span className={`status ${connection === 'lost' ? 'fault' : 'muted'}`} role="status">
          {connection === 'connected' ? <Cable /> : <Unplug />}
          {frozen ? 'Not answering' : CONNECTION[connection]}
        </span>
        <span className="status muted client-count" title={clients.map(({ name }) => visible(name)).join(', ')}>
          <Bot />
          {counted(clients.length, 'client')}
        </span>
        <BuiltinAgent />
        <div className="preferences">
          <ThemeSwitch />
          <Shortcuts />
        </div>
      </div>
      <Operators />
      {stopped && mayMove && (
        <button type="button" className="reset" onClick={() => send('reset', {})}>
          <RotateCcw />
          Reset
        </button>
      )}
      {mayMove && (
        <button
          type="button"
          className="stop"
          aria-keyshortcuts={shortcut('stop')}
          title={`${shortcut('stop')}. A software stop: it does not replace a hardware emergency stop.`}
          onClick={stopArm}
        >
          <OctagonX />
          Stop
        </button>
      )}
    </header>
  );
}

function BuiltinAgent() {
  const agent = useHost(({ state }) => state?.agent);
  const simulated = useTelemetry(({ latest }) => latest?.simulated);
  const connected = useConnected();
  const stopped = useTelemetry(({ stop }) => stop !== null);
  const running = agent?.status === 'running';
  const said = visible(agent?.message ?? '');
  return (
    <>
      <output className="agent-message muted" aria-label="Built-in agent" title={said}>
        {agent?.status === 'failed' ? `The ${agent.job} ended early. ${said}` : said}
      </output>
      {(simulated || running) && (
        <button
          type="button"
          disabled={!connected || (stopped && !running)}
          title={
            running ? 'If it is moving the arm, this stops the arm.' : stopped ? 'Reset the arm first.' : undefined
          }
          onClick={onFirstClick(() => send(running ? 'cancelAgent' : 'runDemo', {}))}
        >
          {running ? <Square /> : <Play />}
          {running ? `End ${agent.job}` : 'Run demo'}
        </button>
      )}
    </>
  );
}

function ThemeSwitch() {
  const { theme } = useTheme();
  const Icon = THEME_ICONS[theme];
  const next = () => useTheme.setState({ theme: THEMES[THEMES.indexOf(theme) + 1] ?? 'system' });
  return (
    <button type="button" className="quiet" aria-label={`Theme: ${theme}`} title={`Theme: ${theme}`} onClick={next}>
      <Icon />
    </button>
  );
}

function Shortcuts() {
  const rows = [...Object.values(KEYS), [`1…${NUMBERED}`, 'Open a tab'] as const];
  return (
    <>
      <button
        type="button"
        className="quiet"
        popoverTarget="shortcuts"
        aria-label="Keyboard shortcuts"
        title="Keyboard shortcuts"
        aria-keyshortcuts={shortcut('help')}
      >
        <Keyboard />
      </button>
      <dl id="shortcuts" popover="auto">
        {rows.map(([key, effect]) => (
          <div key={key}>
            <dt>{effect}</dt>
            <dd>
              <kbd>{chord(key)}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}

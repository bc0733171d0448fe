import './shell.css';
import { useEffect } from 'react';
import { Queue } from '../approvals/Queue.tsx';
import { useHost } from '../host/stores.ts';
import { Stage } from '../scene/Stage.tsx';
import { Banners } from './Banners.tsx';
import { Guarded } from './Guarded.tsx';
import { Panel } from './Panel.tsx';
import { Rail } from './Rail.tsx';
import { TopBar } from './TopBar.tsx';

export function App() {
  const waiting = useHost(({ state, connection }) => (connection === 'connected' ? state?.approvals.length : 0));
  useEffect(() => {
    document.title = waiting ? `(${waiting}) Interlock` : 'Interlock';
  }, [waiting]);
  return (
    <div className="app">
      <TopBar />
      <Rail />
      <main>
        <div className="workspace">
          <Banners />
          <Guarded>
            <Stage />
          </Guarded>
          <Panel />
        </div>
        <Guarded>
          <Queue />
        </Guarded>
      </main>
    </div>
  );
}

import './cameras.css';
import { Camera, Crosshair } from 'lucide-react';
import { visible } from '../../proxy/contract/visible.ts';
import type { CameraView } from '../../servers/contract/console.ts';
import { Empty } from '../ui/Empty.tsx';
import { Note } from '../ui/Note.tsx';
import { Calibration, showCalibration, useCalibrating } from './Calibration.tsx';
import { LiveView } from './LiveView.tsx';
import { useCameras } from './useCameras.ts';

export function Cameras() {
  const { revision, cameras, problem } = useCameras();
  if (revision === undefined || cameras?.length === 0) {
    return (
      <Empty icon={Camera} title="No cameras">
        The cameras of cell.camera are listed here once the cell has loaded.
      </Empty>
    );
  }
  return (
    <div className="pane cameras">
      {problem && <Note tone="fault">{visible(problem)}</Note>}
      {cameras?.map((camera) => (
        <Entry key={camera.name} camera={camera} />
      ))}
    </div>
  );
}

function Entry({ camera }: { camera: CameraView }) {
  const { name, link, simulated, placed, lens } = camera;
  const isOpen = useCalibrating(({ camera }) => camera === name);
  const facts = [
    simulated ? 'Simulated' : 'Real',
    link === undefined ? 'fixed' : `carried by ${link}`,
    !(placed && lens) && 'not calibrated',
  ];
  return (
    <section className="camera" aria-label={`Camera ${name}`}>
      <div className="row">
        <h2>{name}</h2>
        <span className="muted grow">{visible(facts.filter(Boolean).join(', '))}</span>
        <button type="button" aria-expanded={isOpen} onClick={() => showCalibration(isOpen ? undefined : name)}>
          <Crosshair />
          Calibrate
        </button>
      </div>
      <LiveView camera={name} />
      {isOpen && <Calibration camera={camera} />}
    </section>
  );
}

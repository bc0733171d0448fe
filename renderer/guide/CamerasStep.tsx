import { Crosshair } from 'lucide-react';
import { type FormEvent, useState } from 'react';
import type { Change } from '../../proxy/contract/edits.ts';
import { visible } from '../../proxy/contract/visible.ts';
import type { CameraView } from '../../servers/contract/console.ts';
import type { Setup, UsbCamera } from '../../servers/contract/setup.ts';
import { showCalibration } from '../cameras/Calibration.tsx';
import { LiveView } from '../cameras/LiveView.tsx';
import { DraftReview } from '../config/DraftReview.tsx';
import { ask } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { useSignIn } from '../operators/sign-in.ts';
import { openTab } from '../shell/open-tab.ts';
import { useAnswer } from '../ui/hooks.ts';
import { Note } from '../ui/Note.tsx';
import { withCamera, withoutCameras } from './changes.ts';
import { Fault, Field, Options } from './parts.tsx';
import type { InForce } from './state.ts';

const SOURCES = { device: 'USB', url: 'HTTP', topic: 'ROS topic' };
type Source = keyof typeof SOURCES;

export const isCalibrated = ({ placed, lens }: CameraView): boolean => placed && lens !== undefined;

export function CamerasStep({ setup, basis, cameras }: InForce & { cameras?: CameraView[] }) {
  const [config, setConfig] = useState<Change[]>();
  const [adding, setAdding] = useState(setup.cameras.length === 0);
  const calibrate = (name: string) => {
    showCalibration(name);
    openTab('Cameras');
  };
  return (
    <>
      {config && <DraftReview draft={{ basis, config }} onBack={() => setConfig(undefined)} onAccepted={() => {}} />}
      {/* It stays mounted, so that Back finds what was typed. */}
      <div className="stack" hidden={Boolean(config)}>
        {setup.cameras.map(({ name, source = '' }) => {
          const camera = cameras?.find((one) => one.name === name);
          return (
            <section key={name} className="entry" aria-label={`Camera ${name}`}>
              <div className="row">
                <div className="grow">
                  <strong>{name}</strong>{' '}
                  {camera && <span className="muted">{isCalibrated(camera) ? 'Calibrated' : 'Not calibrated'}</span>}
                  <p className="muted">{visible(source)}</p>
                </div>
                <button
                  type="button"
                  className="quiet"
                  onClick={() => setConfig(withoutCameras(setup, (one) => one.name === name))}
                >
                  Remove
                </button>
                <button type="button" disabled={!camera} onClick={() => calibrate(name)}>
                  <Crosshair />
                  Calibrate
                </button>
              </div>
              {camera && <LiveView camera={name} />}
            </section>
          );
        })}
        {adding ? (
          <NewCamera setup={setup} onReview={setConfig} />
        ) : (
          <div className="row">
            <button type="button" onClick={() => setAdding(true)}>
              Add another camera
            </button>
          </div>
        )}
      </div>
    </>
  );
}

function NewCamera({ setup, onReview }: { setup: Setup; onReview(config: Change[]): void }) {
  const hand = useHost(({ model }) => model?.robot.links[model.robot.tcp]?.name);
  const signedIn = useSignIn(({ name }) => name);
  const [source, setSource] = useState<Source>('device');
  const [typed, setTyped] = useState<Record<string, string>>({ name: setup.cameras.length ? '' : 'main' });
  const [looks, setLooks] = useState(0);
  const usb = useAnswer(source === 'device' ? `${looks} ${signedIn}` : undefined, () => ask('findCameras', {}));
  const found = usb.value as UsbCamera[] | undefined;
  const values: Record<string, string | undefined> = { device: found?.[0]?.device, ...typed };
  const bound = (key: string) => ({
    value: values[key],
    onChange: (value: string) => setTyped({ ...typed, [key]: value }),
  });
  const submit = (event: FormEvent) => {
    event.preventDefault();
    const keys = ['name', source, ...(source === 'topic' ? ['depth_topic', 'info_topic'] : []), 'link'];
    const given = keys.map((key) => [key, values[key]?.trim()]).filter(([, value]) => value);
    onReview(withCamera(setup, Object.fromEntries(given)));
  };
  const sources = Object.entries(SOURCES) as [Source, string][];
  return (
    <form onSubmit={submit}>
      <Options<Source>
        legend="Add a camera"
        options={sources.filter(([name]) => name !== 'topic' || setup.fields['ros.url'])}
        value={source}
        onChange={setSource}
      />
      {source === 'device' && (
        <>
          {found?.length ? (
            <Field label="Camera" options={found.map(({ name, device }) => [device, name])} {...bound('device')} />
          ) : (
            found && <Note>No USB camera is plugged in.</Note>
          )}
          <Fault words={usb.problem} />
        </>
      )}
      {source === 'url' && (
        <Field label="Address" placeholder="Such as http://camera/snapshot.jpg" required {...bound('url')} />
      )}
      {source === 'topic' && (
        <>
          <Field
            label="Colour topic"
            placeholder="Such as /camera/color/image_rect_color"
            required
            {...bound('topic')}
          />
          <Field label="Depth topic" placeholder="None" {...bound('depth_topic')} />
          <Field label="Info topic" placeholder="None" {...bound('info_topic')} />
        </>
      )}
      <Field label="Name" placeholder="Such as wrist" required {...bound('name')} />
      <Field
        label="It is"
        options={[
          ['', 'Fixed, and looks at the table'],
          ...(hand ? [[hand, 'Carried by the hand'] as [string, string]] : []),
        ]}
        {...bound('link')}
      />
      <div className="row actions">
        {source === 'device' && (
          <button type="button" onClick={() => setLooks(looks + 1)}>
            Look again
          </button>
        )}
        <button type="submit" disabled={!values[source]}>
          Review edit
        </button>
      </div>
    </form>
  );
}

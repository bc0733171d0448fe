import { Console } from 'node:console';
import { extname } from 'node:path';
import { Writable } from 'node:stream';
import { type Color, Matrix4, Mesh, type Object3D } from 'three';
import type { Vec3 } from '../contract/model.ts';
import { readBytes, textOf } from './files.ts';
import type { MeshGeometry } from './hull.ts';
import { weld } from './weld.ts';

const MAX_MEGABYTES = 64;
const MAX_PIECES = 2000;
const MAX_STRIDE = 32;
/** In a binary STL, whose header ends with the number of triangles. */
const STL_BYTES = { header: 84, triangle: 50 };

const parsers: Record<string, (bytes: Buffer) => Promise<Object3D>> = {
  async '.stl'(bytes) {
    const { STLLoader } = await import('three/addons/loaders/STLLoader.js');
    // The loader makes room for as many triangles as the header says, before it reads one.
    const { header, triangle } = STL_BYTES;
    const isText = bytes.subarray(0, 9).includes('solid');
    if (bytes.length < header || (!isText && bytes.length < header + triangle * bytes.readUInt32LE(header - 4)))
      throw new Error('it is cut short, or is not STL');
    return new Mesh(new STLLoader().parse(new Uint8Array(bytes).buffer));
  },
  async '.obj'(bytes) {
    const { OBJLoader } = await import('three/addons/loaders/OBJLoader.js');
    // The loader takes an object with one stray line or point for lines or points, and drops all its faces.
    return new OBJLoader().parse(textOf(bytes).replace(/^[ \t]*[lp][ \t].*$/gm, ''));
  },
  async '.dae'(bytes) {
    const [{ ColladaLoader }, { DOMParser }] = await Promise.all([
      import('three/addons/loaders/ColladaLoader.js'),
      import('linkedom'),
    ]);
    Object.assign(globalThis, { DOMParser });
    // Loading textures needs a browser. Without up_axis the loader leaves the axes alone, as ROS does.
    const bare = textOf(bytes).replace(/<(library_images|up_axis)\b[\s\S]*?<\/\1>/g, '');
    if (hasWildCounts(bare)) throw new Error('it is damaged');
    const skipped = /<(tristrips|trifans)\b/.exec(bare)?.[1];
    if (skipped) throw new Error(`its <${skipped}> cannot be read; export it with plain triangles`);
    const scene = quietly(() => new ColladaLoader().parse(bare, '')?.scene);
    if (!scene) throw new Error('it is not COLLADA');
    return scene;
  },
};

/** A whole file that says that it has no triangles. SolidWorks writes the header alone. */
const isEmptyStl = (bytes: Buffer) =>
  bytes.length <= 2 * STL_BYTES.header &&
  (bytes.length === STL_BYTES.header - 4 ||
    (bytes.length === STL_BYTES.header && !bytes.readUInt32LE(STL_BYTES.header - 4)) ||
    /^\s*solid\b.*\s+endsolid\b.*\s*$/.test(textOf(bytes)));

/** The loader chats on the console, and so on a command's standard output. */
function quietly<Result>(work: () => Result): Result {
  const { console } = globalThis;
  globalThis.console = new Console(new Writable({ write: (_chunk, _encoding, done) => done() }));
  try {
    return work();
  } finally {
    globalThis.console = console;
  }
}

/** COLLADA's loader loops and allocates by these numbers, whatever the file holds. */
function hasWildCounts(xml: string): boolean {
  const anyOutside = (pattern: RegExp, least: number, most: number) =>
    [...xml.matchAll(pattern)].some(([, text = '']) => {
      const total = (text.match(/\S+/g) ?? []).reduce((sum, word) => sum + Math.abs(Number(word)), 0);
      return text.includes('-') || !(total >= least && total <= most);
    });
  return (
    anyOutside(/<accessor[^<>]*\sstride\s*=\s*["']?([^"'<>]*)/g, 1, MAX_STRIDE) ||
    anyOutside(/<input[^<>]*\soffset\s*=\s*["']?([^"'<>]*)/g, 0, MAX_STRIDE) ||
    anyOutside(/<poly[^<>]*\scount\s*=\s*["']?([^"'<>]*)/g, 0, xml.length) ||
    anyOutside(/<vcount[^<>]*>([^<]*)/g, 0, xml.length)
  );
}

/** A file's pieces, each of which collides as its own convex hull. An empty STL has none. Only COLLADA brings colours. */
export async function loadMesh(path: string, scale: Vec3): Promise<{ geometry: MeshGeometry; color?: string }[]> {
  try {
    const type = extname(path).toLowerCase();
    const parse = parsers[type];
    if (!parse) throw new Error('it is not STL, OBJ or DAE');
    const bytes = readBytes(path, MAX_MEGABYTES);
    if (type === '.stl' && isEmptyStl(bytes)) return [];
    const root = await parse(bytes).catch((error) => {
      // The loaders trip over a damaged file with errors of the language's own.
      throw error.name === 'Error' ? error : new Error('it is damaged');
    });
    // V8 keeps the last text that a regex ran on, which is now the whole file.
    /^/.test('');
    root.updateMatrixWorld(true);
    const meshes = root.getObjectsByProperty('isMesh', true) as Mesh[];
    const pieces = meshes.filter(({ geometry }) => geometry.getAttribute('position')?.count);
    if (!pieces.length) throw new Error('it has no triangles');
    if (pieces.length > MAX_PIECES) throw new Error(`it has over ${MAX_PIECES} pieces`);
    return pieces.map((mesh) => {
      const [material] = [mesh.material].flat() as { color?: Color }[];
      const color = type === '.dae' && material?.color ? `#${material.color.getHexString()}` : undefined;
      return { geometry: geometryOf(mesh, scale), color };
    });
  } catch (error) {
    throw new Error(`Cannot use the mesh ${path}: ${(error as Error).message}.`);
  }
}

function geometryOf({ geometry, matrixWorld }: Mesh, scale: Vec3): MeshGeometry {
  const placement = new Matrix4().makeScale(...scale).multiply(matrixWorld);
  const { vertices, indices } = weld(geometry, placement);
  return { kind: 'mesh', vertices, indices: placement.determinant() < 0 ? indices.reverse() : indices };
}

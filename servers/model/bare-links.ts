/** Finds the stretches of an arm that have no shape, and for which no zone or obstacle could hold. */
import { Box3, type BufferAttribute, type Matrix4 } from 'three';
import { linkFrames, matrixOf, meshOf, positionOf } from '../contract/frames.ts';
import type { Geometry, Joint, Link } from '../contract/model.ts';

/** Two joints further apart than this, in metres, have more between them than their own housings. */
const MAX_BARE_SPAN = 0.15;
/** Anything smaller is a placeholder, or a mesh in metres that was scaled as if in millimetres. */
const MIN_SHAPE = 0.005;
const SAMPLES = 50;
/** A neighbour's shape counts only if it covers the span with the joints at each of these, in radians. */
const ANGLES = [0, 1];

const boundsOf = (geometry: Geometry) =>
  new Box3().setFromBufferAttribute(meshOf(geometry, 16).getAttribute('position') as BufferAttribute);

/** The moving links with no shape on or fixed to them, whose way to the next joint lies outside their neighbours' too. */
export function bareLinks(links: Link[], joints: Joint[]): string[] {
  const headOf = (link: Link): Link => (link.joint || link.parent < 0 ? link : headOf(links[link.parent] as Link));
  const heads = links.filter((link) => headOf(link) === link);
  const shapesOn = (head?: Link) =>
    links
      .flatMap((link, index) => (headOf(link) === head ? link.collisions.map((shape) => ({ shape, index })) : []))
      .map((each) => ({ ...each, box: boundsOf(each.shape.geometry) }))
      .filter(({ box }) => box.min.distanceTo(box.max) > MIN_SHAPE);

  const headBefore = ({ parent }: Link) => (parent < 0 ? undefined : headOf(links[parent] as Link));

  const isBare = (head: Link) => {
    const next = heads.find((other) => headBefore(other) === head);
    if (!head.joint || !next || shapesOn(head).length) return false;
    const neighbours = [headBefore(head), next].flatMap(shapesOn);
    return ANGLES.some((angle) => {
      // A slide's travel is no part of its link.
      const turned = joints.map(({ kind }) => (kind === 'revolute' ? angle : 0));
      const frames = linkFrames({ links }, turned);
      const covers = neighbours.map(({ shape, index, box }) => ({
        box,
        inward: matrixOf(shape)
          .premultiply(frames[index] as Matrix4)
          .invert(),
      }));
      const placeOf = (link: Link) => positionOf(frames[links.indexOf(link)] as Matrix4);
      const [from, to] = [placeOf(head), placeOf(next)];
      const open = Array.from({ length: SAMPLES }, (_, n) => from.clone().lerp(to, (n + 0.5) / SAMPLES)).filter(
        (point) => !covers.some(({ box, inward }) => box.containsPoint(point.clone().applyMatrix4(inward))),
      );
      return (from.distanceTo(to) * open.length) / SAMPLES > MAX_BARE_SPAN;
    });
  };
  return heads.filter(isBare).map(({ name }) => name);
}

/** Most configs need neither library, so each is a bundle of its own, loaded on first use. */
import { createRequire } from 'node:module';

const load = createRequire(import.meta.url);

export const loadRe2 = () => (load('#dist/regex-library.cjs') as typeof import('./regex-library.ts')).RE2JS;

export const loadAjv = () => load('#dist/schema-library.cjs') as typeof import('./schema-library.ts');

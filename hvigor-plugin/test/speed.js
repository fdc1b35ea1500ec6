// Times the plugin's task beside the command alone. `docs/performance.md` has the method.

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { mock } = require('node:test');

const { BINARY, Project } = require('./project');
const { pandalink } = require('..');

const RUNS = 15;
const ABC = 'build/default/intermediates/loader_out/default/ets/modules.abc';
const MAPS = ['cache/default/default@CompileArkTS/esmodule/release', 'intermediates/source_map/default'].map(
  (folder) => `build/default/${folder}/sourceMaps.map`,
);

/** The median, in milliseconds. `before` is not timed. */
function time(before, job) {
  const times = Array.from({ length: RUNS }, () => {
    before();
    const started = performance.now();
    job();
    return performance.now() - started;
  });
  return times.sort((a, b) => a - b)[RUNS >> 1].toFixed(1);
}

const [bytecode, sourceMap] = process.argv.slice(2, 4).map((file) => fs.readFileSync(file));
if (bytecode === undefined) {
  throw new Error('usage: npm run bench -- MODULES.abc [SOURCE_MAPS.map]');
}
const project = new Project({ after: (cleanUp) => process.on('exit', cleanUp), mock });
const compile = () => {
  fs.rmSync(project.path('build'), { recursive: true, force: true });
  project.write(ABC, bytecode);
  MAPS.filter(() => sourceMap).forEach((map) => project.write(map, sourceMap));
};

console.info('| Options | Command, ms | Task, ms | Task in an incremental build, ms |\n|---|--:|--:|--:|');
for (const args of [[], ['--small']]) {
  const maps = sourceMap && args.length > 0 ? ['--source-map', MAPS[0], '--source-map-out', 'build/out.map'] : [];
  const words = [...args, ...maps, '--quiet', '-o', 'build/out.abc', ABC];
  const command = () => execFileSync(BINARY, words, { cwd: project.folder });
  const task = () => project.build(pandalink({ args }));
  const cells = [time(compile, command), time(compile, task), time(() => undefined, task)];
  console.info(`| ${[args.join(' ') || 'none', ...cells].join(' | ')} |`);
}

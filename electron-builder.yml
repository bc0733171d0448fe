appId: dev.interlock.console
productName: Interlock
icon: dist/icons/app.png
directories: { output: release }
publish: null
files:
  - dist
  - assets
  - "!node_modules/better-sqlite3-node20"
  - "!node_modules/better-sqlite3/{deps,src}"
  - "!node_modules/@mujoco/mujoco/mt"
extraResources: [{ from: electron/launchers, to: bin }]
# SQLite ships prebuilt N-API binaries, which the system can load only from outside the archive.
npmRebuild: false
asarUnpack: ["**/*.node"]
electronFuses:
  runAsNode: true # the command line needs it
  enableCookieEncryption: true
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  resetAdHocDarwinSignature: true
linux:
  # Not an AppImage, whose path changes with each run: clients' configs name the executable.
  target: [tar.gz]
  executableName: interlock-console
  category: Science
mac: { target: [dmg], category: public.app-category.developer-tools }
win: { target: [nsis] }

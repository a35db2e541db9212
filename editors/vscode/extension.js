// Starts `devicefix server` for Python files and notebooks.

const fs = require("fs");
const path = require("path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const IN_VENV = process.platform === "win32" ? ".venv/Scripts/devicefix.exe" : ".venv/bin/devicefix";

let client;

function findProgram(settings) {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const candidates = folders.map((folder) => path.join(folder.uri.fsPath, IN_VENV));
  return settings.get("path") || candidates.find((file) => fs.existsSync(file)) || "devicefix";
}

async function restart() {
  await deactivate();
  const settings = vscode.workspace.getConfiguration("devicefix");
  const server = { command: findProgram(settings), args: ["server", ...settings.get("arguments")] };
  const schemes = ["file", "untitled", "vscode-notebook-cell"];
  const documentSelector = schemes.map((scheme) => ({ scheme, language: "python" }));
  client = new LanguageClient("devicefix", "devicefix", server, { documentSelector });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(
      `Could not start ${server.command}. Install devicefix, or set devicefix.path.`,
    );
  }
}

async function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("devicefix.restart", restart),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("devicefix") && restart(),
    ),
  );
  await restart();
}

async function deactivate() {
  if (client?.isRunning()) {
    await client.stop();
  }
}

module.exports = { activate, deactivate };

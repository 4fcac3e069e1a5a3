#!/usr/bin/env bash
# Installs and starts the app the way a Space does, then decodes through its API. It downloads a CUDA build of torch.
# Usage: scripts/try_as_space.sh [PYTHON [more pip requirements, such as torch==2.9.1]]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'kill "${app:-}" 2>/dev/null; rm -rf "$work"' EXIT
cd "$work"

# When Spaces installs, only requirements.txt is there, and it adds packages of its own.
cp "$root/requirements.txt" .
"${1:-python3}" -m venv venv
sdk=$(sed -n 's/^sdk_version: //p' "$root/README.md")
venv/bin/pip install --quiet -r requirements.txt "gradio[oauth,mcp]==$sdk" spaces "${@:2}"

cp -r "$root"/{app.py,README.md,explorer,checkpoints} .
export GRADIO_SERVER_NAME=127.0.0.1 GRADIO_SERVER_PORT=${GRADIO_SERVER_PORT:-7860}
SPACE_ID=user/space venv/bin/python app.py &
app=$!
curl --silent --retry 120 --retry-delay 1 --retry-connrefused --output /dev/null "http://127.0.0.1:$GRADIO_SERVER_PORT/"
venv/bin/python - <<END
from gradio_client import Client
client = Client("http://127.0.0.1:$GRADIO_SERVER_PORT")
assert client.predict(model="reverse", source="1234", api_name="/decode")["text"] == "4321"
print("The app runs as a Space would.")
END

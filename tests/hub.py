"""A stand-in for the Hugging Face Hub, with the few routes that the real client uses."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote, urlparse

USERS = {"hf_teacher": "teacher", "hf_student": "student"}


def hub_handler(repositories):
    """`repositories` maps (kind, id) to {"private": bool, "files": {name: bytes}}."""

    class Hub(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def reply(self, status, body, **headers):
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content_Length": len(body), **headers}.items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        def handle_any(self):
            path = unquote(urlparse(self.path).path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            user = USERS.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
            if path == "/api/validate-yaml":
                return self.reply(200, {})
            if path == "/api/whoami-v2":
                return self.reply(200 if user else 401, {"name": user})
            if path == "/api/repos/create":
                return self.create(json.loads(body), user)
            found = re.match(r"/(?:api/(model|space)s/)?([^/]+/[^/]+)(?:/(\w+)/[^/]+/?(.*))?", path)
            kind, name, action, file = found.groups() if found else ("", "", "", "")
            repository = repositories.get((kind or "model", name))
            own = name.startswith(f"{user}/")
            if not repository or (repository["private"] and not own):
                return self.reply(404, {"error": "not found"}, X_Error_Code="RepoNotFound")
            if action in ("preupload", "commit"):
                return self.write(repository, action, body, name) if own else self.reply(403, {"error": "no"})
            return self.read(repository, action, file, name)

        do_GET = do_HEAD = do_POST = handle_any

        def create(self, asked, user):
            name, kind = f"{asked.get('organization') or user}/{asked['name']}", asked.get("type") or "model"
            if not user or not name.startswith(f"{user}/"):
                return self.reply(401, {"error": "no"})
            if user == "student" and kind == "space" and asked.get("hardware") != "zero-a10g":
                return self.reply(402, {"error": "Gradio Spaces on this hardware need a paid plan."})
            status = 409 if (kind, name) in repositories else 200
            private = asked.get("private") or asked.get("visibility") == "private"
            seeded = {"README.md": b"made by the Hub"} if kind == "space" else {}
            repositories.setdefault((kind, name), {"private": private, "files": seeded, "asked": asked})
            return self.reply(status, {"url": f"http://{self.headers['Host']}/{'spaces/' * (kind == 'space')}{name}"})

        def write(self, repository, action, body, name):
            if action == "preupload":
                files = [
                    {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False}
                    for f in json.loads(body)["files"]
                ]
                return self.reply(200, {"files": files})
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    repository["files"][line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del repository["files"][line["value"]["path"]]
            return self.reply(
                200, {"commitUrl": f"http://{self.headers['Host']}/{name}/commit/1", "commitOid": "1" * 40}
            )

        def read(self, repository, action, file, name):
            files = repository["files"]
            commit = hashlib.sha1(b"".join(files.values())).hexdigest()
            if action == "tree":
                entries = [
                    {"type": "file", "path": p, "size": len(c), "oid": hashlib.sha1(c).hexdigest()}
                    for p, c in files.items()
                ]
                return self.reply(200, entries)
            if action != "resolve":
                siblings = [{"rfilename": path} for path in files]
                return self.reply(
                    200, {"id": name, "sha": commit, "private": repository["private"], "siblings": siblings}
                )
            if file not in files:
                return self.reply(404, {"error": "no file"}, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
            repository.setdefault("fetched", set()).add(file)
            return self.reply(200, files[file], X_Repo_Commit=commit, ETag=f'"{hashlib.sha1(files[file]).hexdigest()}"')

    return Hub

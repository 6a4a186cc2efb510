"""A backend on plain HTTP, with nothing but the standard library.

DROVER_URL=... DROVER_TOKEN=... API_KEY=... python3 backend.py "A prompt"
"""

import json
import os
import sys
import urllib.error
import urllib.request


def post(path, body, accept="application/json"):
    headers = {"Authorization": f"Bearer {os.environ['DROVER_TOKEN']}", "Accept": accept}
    request = urllib.request.Request(os.environ["DROVER_URL"] + path, json.dumps(body).encode(), headers)
    try:
        return urllib.request.urlopen(request)
    except urllib.error.HTTPError as error:
        problem = json.load(error)
        sys.exit(f"{problem['code']}: {problem['detail']}")


def events(response):
    for line in response:
        if line.startswith(b"data: "):
            yield json.loads(line[6:])


given = {"apiKey": os.getenv("API_KEY"), "baseUrl": os.getenv("BASE_URL"), "model": os.getenv("MODEL")}
fields = {name: value for name, value in given.items() if value}
agent = json.load(post("/v1/agents", {"runtime": os.getenv("RUNTIME", "codex"), **fields}))
thread = json.load(post("/v1/threads", {"agentId": agent["id"]}))

for event in events(post(f"/v1/threads/{thread['id']}/turns", {"prompt": sys.argv[1]}, "text/event-stream")):
    if event["type"] == "text_delta":
        print(event["delta"], end="", flush=True)
    elif event["type"] == "tool_approval_request" and event["status"] == "pending":
        # A real backend would put this to a person, and post the answer whenever it comes.
        print(f"[approving {event['toolName']}]")
        post(f"/v1/decisions/{event['decisionId']}", {"approve": True, "actor": "backend"})
    elif event["type"] == "agent_end":
        print(f"\n[{event['status']}]")

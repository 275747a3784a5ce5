"""Headless Chromium, driven by the DevTools protocol over a pair of pipes."""

import base64
import json
import os
import select
import subprocess

# Chromium reads its commands from descriptor 3 and answers on 4.
LAUNCH = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
# A container often cannot make the sandbox, and the only pages opened are the tests' own.
FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--remote-debugging-pipe"]
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Browser:
    def __init__(self, program, profile):
        command = ["sh", "-c", LAUNCH, "sh", program, *FLAGS, *OFFLINE, f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread = b""
        self.events = []
        self.session = {}
        self.saved = profile / "saved"
        self.call(
            "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self.saved), eventsEnabled=True
        )
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")

    def close(self):
        self.session = {}
        self.send("Browser.close", {})
        self.process.communicate(timeout=60)

    def send(self, method, parameters):
        message = {"id": 1, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "Chromium does not answer"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.send(method, parameters)
        while "id" not in (reply := self.receive()):
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, path, width=1400, height=900):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def run(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.run(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(each => each.textContent)"
        )

    def click(self, selector):
        """With the mouse, so that a covered element is missed."""
        x, y = self.run(f"""(() => {{
            const node = document.querySelector({json.dumps(selector)});
            node.scrollIntoView({{block: "center"}});
            const box = node.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})()""")
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def enter(self, control, value):
        self.run(f"""(() => {{
            const node = document.getElementById({json.dumps(control)});
            node.value = {json.dumps(value)};
            for (const kind of ["input", "change"]) node.dispatchEvent(new Event(kind));
        }})()""")

    def save(self, selector):
        """Clicks a button, and returns the path of what it downloads."""
        done = len(self.downloads())
        self.click(selector)
        while len(self.downloads()) == done:
            self.receive()
        return self.saved / self.seen("Browser.downloadWillBegin")[-1]["suggestedFilename"]

    def downloads(self):
        return [each for each in self.seen("Browser.downloadProgress") if each["state"] == "completed"]

    def faults(self):
        """Errors, dialogs, and requests for anything but the page."""
        errors = self.seen("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")
        return errors + self.seen("Network.requestWillBeSent")[1:]

    def screenshot(self, path):
        width, height = self.run("[innerWidth, document.documentElement.scrollHeight]")
        clip = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
        shot = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(shot["data"]))

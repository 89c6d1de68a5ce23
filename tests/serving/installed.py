"""For scripts/test-install.sh: the installed package serves every file of the page, and translates."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

PAGE = Path(__file__).parents[2] / "headdiv_fairseq/_serving/page"

if __name__ == "__main__":
    command = [Path(sys.executable).with_name("headdiv"), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.findall(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            for file in PAGE.iterdir():
                assert urlopen(f"{address}page/{file.name}").read(), file
            answer = json.load(urlopen(f"{address}translate", b"q=Ein+Hund+rennt.&source=de&target=en"))
            assert "dog" in answer["translatedText"], answer
        finally:
            server.terminate()

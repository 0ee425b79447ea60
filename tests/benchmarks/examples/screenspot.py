from tests.support.examples import BLUE, RED, Example, Expected, png

FORMAT = """
Reply with JSON only: {"point": [x, y]}
Coordinates are from 0 to 1, counted from the top left corner of the picture."""
CLICK = "@Point to the element on the screen to click for this instruction: close it" + FORMAT
SEECLICK = (
    "@In this UI screenshot, what is the position of the element corresponding to the command "
    '"close it" (with point)?' + FORMAT
)
ROWS = [
    {"instruction": "close it", "data_type": "icon", "data_source": "windows"},
    {"instruction": "go back", "data_type": "icon", "data_source": "macos"},
    {"instruction": "sign in", "data_type": "text", "data_source": "shop"},
]
ON_THE_HUB = [row | {"image": RED, "bbox": [0.125, 0.125, 0.5, 0.5]} for row in ROWS]
# The same box as x, y, width, height. Read as corners, it would end at 0.375.
AUTHORS = [row | {"img_filename": "pc_1.png", "bbox": [8, 8, 24, 24]} for row in ROWS]
REPLIES = {"1": '{"point": [0.45, 0.45]}', "2": "(0.5, 0.5)", "3": "[0.6, 0.2]"}
SCORES = {"1": 1, "2": 1, "3": 0}
METRICS = {"hit": 66.67, "hit_macro": 50, "icon": 100, "text": 0}
SOURCE = "njucckevin/SeeClick, pretrain/screenspot_test.py; lmms-eval 0.7.3, tasks/screenspot*"
PRO = {"image": BLUE, "bbox": [960, 540, 1200, 600], "img_size": [3840, 2160], "group": "CAD"}

EXAMPLES = [
    *(
        Example(
            benchmark=name,
            source=SOURCE,
            files=files,
            replies=REPLIES,
            groups={"2": {"platform": "desktop", "type": "icon"}},
            protocols={
                "standard": Expected(prompts={"1": CLICK}, scores=SCORES, metrics=METRICS),
                "official": Expected(prompts={"1": SEECLICK}, scores=SCORES, metrics=METRICS),
            },
        )
        for name, files in (
            ("screenspot", {"data/test-00000-of-00001.parquet": ON_THE_HUB}),
            ("screenspot-v2", {"screenspot_v2.json": AUTHORS, "images/pc_1.png": png("red")}),
        )
    ),
    Example(
        benchmark="screenspot-pro",
        source="lmms-eval 0.7.3, tasks/screenspot_pro; evalscope 1.14.1, screenspot_pro",
        files={
            "data/test-00000-of-00001.parquet": [
                PRO | {"id": "inventor_0", "instruction": "close it", "ui_type": "icon"},
                PRO | {"id": "inventor_1", "instruction": "mark it", "ui_type": "text"},
            ]
        },
        # The second would hit if the box were a corner and a size.
        replies={"inventor_0": "[0.3, 0.26]", "inventor_1": "[0.4, 0.4]"},
        groups={"inventor_0": {"group": "CAD"}},
        protocols={
            "standard official": Expected(
                prompts={"inventor_0": CLICK},
                scores={"inventor_0": 1, "inventor_1": 0},
                metrics={"hit": 50, "icon": 100, "text": 0},
            )
        },
    ),
    Example(
        benchmark="osworld-g",
        source="lmms-eval 0.7.3, tasks/osworld_g; olmo-eval's reader of the authors' file",
        files={
            "benchmark/OSWorld-G.json": [
                {
                    "id": id_,
                    "image_path": "0FOB.png",
                    "image_size": [1000, 500],
                    "instruction": instruction,
                    "box_type": shape,
                    "box_coordinates": numbers,
                    "GUI_types": ["Icon"],
                }
                for id_, instruction, shape, numbers in (
                    ("a", "close it", "bbox", [100, 100, 200, 200]),
                    ("b", "fill it", "polygon", [0, 0, 1000, 0, 0, 500]),
                    ("c", "drag it", "polygon", [100, 100, 200, 200]),
                    ("d", "print it", "refusal", [0, 0, 0, 0]),
                )
            ],
            "benchmark/images/0FOB.png": png("red"),
        },
        replies={"a": "[0.25, 0.5]", "b": "[0.8, 0.8]", "c": "[0.25, 0.5]", "d": "[-1, -1]"},
        groups={"b": {"target": "polygon", "element": "Icon"}},
        protocols={
            "standard official": Expected(
                prompts={"a": CLICK + '\nIf it is not on the screen, reply "absent".'},
                scores={"a": 1, "b": 0, "c": 0, "d": 1},
                metrics={"hit": 50, "hit_present": 33.33, "said_absent": 100},
            )
        },
    ),
]

"""The figures of Sun et al. 2020 (arXiv 1911.09333). NIST figures are the mean of MT04, MT05 and MT06."""

_ROWS = (
    "baseline",
    "sampling",
    "sibling",
    "diverse-beam",
    "mixture of experts",
    "heads=3",
    "heads=4",
    "heads=5",
    "heads=8",
)
_RFB_AND_PWB = {
    "table3": (
        (44.32, 20.62, 43.18, 39.58, 38.54, 42.66, 39.80, 37.57, 35.20),
        (83.95, 10.72, 80.24, 58.07, 60.70, 66.18, 51.66, 43.74, 37.82),
    ),
    "table4": (
        (26.31, 11.99, 25.27, 23.27, 23.22, 25.62, 24.26, 22.62, 19.76),
        (80.41, 12.84, 78.57, 66.13, 68.03, 78.96, 62.04, 50.14, 38.36),
    ),
    "table5": (
        (31.76, 18.85, 31.02, 28.91, 31.07, 31.33, 30.06, 27.89, 26.43),
        (81.29, 20.82, 78.42, 69.67, 85.71, 82.41, 71.12, 59.42, 50.56),
    ),
}
DIVERSITY = {
    table: dict(zip(_ROWS, zip(*columns, strict=True), strict=True)) for table, columns in _RFB_AND_PWB.items()
}

_METHODS = ("none", "beam", "sampling", "heads=3", "heads=4", "heads=5", "heads=8")
_BLEU = {
    "table7": (44.32, 45.19, 45.91, 46.14, 45.76, 45.87, 45.93),
    "table8": (21.34, 21.54, 21.99, 21.80, 22.16, 21.67, 21.54),
    "table9": (9.18, 13.06, 13.38, 14.03, 13.76, 13.66, 13.76),
}
BACK_TRANSLATION = {table: dict(zip(_METHODS, row, strict=True)) for table, row in _BLEU.items()}

# BLEU and pwb; then people's ratings of relevance, fluency and informativeness.
CONVERSATION = {"baseline": (13.06, 52.94), "MMI": (13.39, 45.42), "heads=3": (13.48, 39.82), "heads=8": (12.73, 27.73)}
RATINGS = {
    "baseline": (2.45, 4.72, 0.604),
    "MMI": (2.58, 4.45, 0.639),
    "heads=3": (2.63, 4.76, 0.678),
    "heads=8": (2.53, 4.67, 0.652),
}

SPEED_BY_DEPTH = {1: 2.79, 2: 2.34, 3: 1.77, 4: 1.58, 5: 1.26, 6: 1.0, 8: 0.69, 12: 0.67}
# By decoder layers and system: rfb and pwb.
DEPTH: dict[str, dict[int, dict[str, tuple[float, float | None]]]] = {
    "table12-wmt14": {2: {"baseline": (26.31, 80.41)}, 6: {"baseline": (26.70, None)}},
    "table12-wmt16": {2: {"baseline": (31.76, 81.29)}, 6: {"baseline": (31.86, None)}},
    "table13": {
        1: {
            "baseline": (42.71, 83.09),
            "heads=3": (37.56, 54.44),
            "heads=4": (32.63, 40.91),
            "heads=5": (29.76, 33.62),
            "heads=8": (26.32, 27.53),
        },
        2: {
            "baseline": (44.32, 83.95),
            "heads=3": (42.66, 66.18),
            "heads=4": (39.8, 51.66),
            "heads=5": (37.57, 43.74),
            "heads=8": (35.2, 37.82),
        },
        3: {
            "baseline": (44.5, 84.03),
            "heads=3": (43.48, 71.2),
            "heads=4": (42.05, 59.42),
            "heads=5": (41.02, 53.17),
            "heads=8": (39.72, 48.08),
        },
        4: {
            "baseline": (44.19, 83.86),
            "heads=3": (43.44, 72.88),
            "heads=4": (42.49, 62.83),
            "heads=5": (41.83, 57.56),
            "heads=8": (40.85, 53.5),
        },
        5: {
            "baseline": (44.14, 84.04),
            "heads=3": (43.52, 74.05),
            "heads=4": (42.85, 65.29),
            "heads=5": (42.21, 60.76),
            "heads=8": (41.62, 57.08),
        },
        6: {
            "baseline": (44.06, 83.77),
            "heads=3": (43.48, 73.91),
            "heads=4": (42.94, 66.55),
            "heads=5": (42.56, 62.94),
            "heads=8": (42.2, 60.29),
        },
        8: {
            "baseline": (43.5, 84.19),
            "heads=3": (43.02, 74.13),
            "heads=4": (42.72, 68.38),
            "heads=5": (42.48, 65.61),
            "heads=8": (42.41, 64.26),
        },
        12: {
            "baseline": (43.66, 83.78),
            "heads=3": (43.37, 76.21),
            "heads=4": (43.19, 72.48),
            "heads=5": (43.16, 70.98),
            "heads=8": (43.13, 70.4),
        },
    },
}

// ---- The planes ----------------------------------------------------------------------------

// Some networks are told no facts. They see planes of 11 by 11 cells, with our head in the middle,
// and each cell counts the things of its plane's kind. The first planes are the contents in sight.
const bool SEES_PLANES$ = @SEES_PLANES@;
enum { BLOCKED$ = CONTENTS$, WALL$, MIDDLE_SCALE$, FAR_SCALE$ = 24, ROUND_OTHER$ = 29 };
enum { COUNTERS$ = 35, AREA$ = 121 };
// Among the counters, the facts of a distance, which the planes leave out.
const int FIRST_DISTANCE$ = 154, DISTANCES$ = 8;

// Counts a thing on a plane whose cells are blocks of `side` by `side` cells of the board.
static void count$(float *planes, int plane, int side, Cell$ seen) {
    // Division rounds down only for numbers above 0.
    Cell$ block = cell$((seen.row + side / 2 + 64 * side) / side - 64,
                        (seen.column + side / 2 + 64 * side) / side - 64);
    if (abs(block.row) > SIGHT$ || abs(block.column) > SIGHT$) return;
    planes[plane * AREA$ + square_place$(SIGHT$, block)]++;
}

static void count_from_afar$(float *planes, int kind, Cell$ seen) {
    count$(planes, MIDDLE_SCALE$ + kind, 3, seen);
    count$(planes, FAR_SCALE$ + kind, 7, seen);
}

// Adds to planes of zeros.
static void draw_planes$(float *planes, const Observation$ &seen, const Board$ &board) {
    for (int i = 0; i < seen.facts.count; i++) {
        int content = seen.facts.numbers[i] - 1, blocked = content - AREA$ * CONTENTS$;
        int counter = blocked - square_size$(TOUCH$), side = 2 * TOUCH$ + 1;
        if (blocked < 0) {
            planes[content % CONTENTS$ * AREA$ + content / CONTENTS$]++;
        } else if (counter < 0) {
            count$(planes, BLOCKED$, 1, cell$(blocked / side - TOUCH$, blocked % side - TOUCH$));
        } else if (counter < FIRST_DISTANCE$ || counter >= FIRST_DISTANCE$ + DISTANCES$) {
            planes[COUNTERS$ * AREA$ + counter]++;
        }
    }

    Cell$ head = board.own.head;
    for (int row = 0; row <= board.rows + 1; row++) {
        bool is_wall = row == 0 || row > board.rows;
        for (int column = 0; column <= board.columns + 1; column += is_wall ? 1 : board.columns + 1) {
            count$(planes, WALL$, 1, turned$(seen.view, way$(head, cell$(row, column))));
        }
    }

    count_from_afar$(planes, 3, turned$(seen.view, way$(head, board.other.head)));
    count_from_afar$(planes, 4, turned$(seen.view, way$(head, board.own.tail)));
    for (int item = 0; item < seen.item_count; item++) {
        int kind = seen.items[item].kind;
        Cell$ from_other = turned$(seen.view, way$(board.other.head, seen.items[item].at));
        count_from_afar$(planes, kind, seen.items[item].seen);
        count$(planes, ROUND_OTHER$ + kind, 1, from_other);
        count$(planes, ROUND_OTHER$ + 3 + kind, 3, from_other);
    }
}

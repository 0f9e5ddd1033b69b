// ---- The network ---------------------------------------------------------------------------

const int FACT_KINDS$ = @FACT_KINDS@, TOKEN_FACT_KINDS$ = @TOKEN_FACT_KINDS@;
const int EMBEDDING_WIDTH$ = @EMBEDDING_WIDTH@, TOKEN_WIDTH$ = @TOKEN_WIDTH@;
const int MESSAGE_WIDTH$ = @MESSAGE_WIDTH@;
const bool JOINS_TOKENS$ = @JOINS_TOKENS@;
// The width of the first layer or of the planes, of each hidden layer, and of the scores.
const int LAYERS$ = @LAYERS@;
const int WIDTHS$[LAYERS$] = {@WIDTHS@};
const int WIDEST$ = @WIDEST@;
const bool NORMALISES$ = @NORMALISES@;

// All the tables of weights, one after another in the order of TABLES$ below.
static float weights$[@WEIGHT_COUNT@];

// Returns the table at `next`, and moves `next` past it.
static const float *take_table$(const float *&next, int rows, int width) {
    next += rows * width;
    return next - rows * width;
}

static void clear$(float *values, int width) {
    for (int i = 0; i < width; i++) values[i] = 0;
}

// Each fact has a row of weights. This sums the rows of the facts that are true.
static void sum_rows$(float *sums, int width, const float *table, const Facts$ &facts) {
    clear$(sums, width);
    for (int fact = 0; fact < facts.count; fact++) {
        const float *row = table + facts.numbers[fact] * width;
        for (int i = 0; i < width; i++) sums[i] += row[i];
    }
}

// Adds `inputs` times a matrix that has a row for each of them.
static void add_product$(float *sums, int width, const float *matrix, const float *inputs,
                         int count) {
    for (int input = 0; input < count; input++) {
        const float factor = inputs[input], *row = matrix + input * width;
        if (factor == 0) continue;
        for (int i = 0; i < width; i++) sums[i] += factor * row[i];
    }
}

// ReLU: negative values become 0. Without it, all the layers would add up to one linear map.
static void rectify$(float *values, int width) {
    for (int i = 0; i < width; i++) {
        if (values[i] < 0) values[i] = 0;
    }
}

// Layer normalisation: to mean 0 and variance 1, then a learned gain and shift.
static void normalise$(float *values, int width, const float *gains, const float *shifts) {
    double mean = 0, variance = 0;
    for (int i = 0; i < width; i++) mean += values[i] / width;
    for (int i = 0; i < width; i++) variance += (values[i] - mean) * (values[i] - mean) / width;
    double spread = sqrt(variance + 1e-5);
    for (int i = 0; i < width; i++) {
        values[i] = (float)((values[i] - mean) / spread) * gains[i] + shifts[i];
    }
}

// Takes a token into `pooled`: the greatest value of each column over the tokens, then a quarter
// of each column's sum. Neither depends on the order of the items.
static void pool$(float *pooled, float *token, int width) {
    rectify$(token, width);
    for (int i = 0; i < width; i++) {
        if (token[i] > pooled[i]) pooled[i] = token[i];
        pooled[width + i] += token[i] / 4;
    }
}

// The first layer: the board's facts, and a token for each food and prop.
static void embed$(float *layer, const float *&next, const Observation$ &seen) {
    static float tokens[@MOST_TOKENS@][TOKEN_WIDTH$ + 1], apart[WIDEST$];
    static float message[WIDEST$], second[WIDEST$];
    int width = EMBEDDING_WIDTH$;
    clear$(apart, 2 * TOKEN_WIDTH$);
    sum_rows$(layer, width, take_table$(next, FACT_KINDS$, width), seen.facts);

    const float *table = take_table$(next, TOKEN_FACT_KINDS$, TOKEN_WIDTH$);
    for (int item = 0; item < seen.token_count; item++) {
        sum_rows$(tokens[item], TOKEN_WIDTH$, table, seen.tokens[item]);
        pool$(JOINS_TOKENS$ ? layer + width : apart, tokens[item], TOKEN_WIDTH$);
    }
    if (JOINS_TOKENS$) {
        width += 2 * TOKEN_WIDTH$;
    } else {
        const float *pooling = take_table$(next, 2 * TOKEN_WIDTH$, width);
        add_product$(layer, width, pooling, apart, 2 * TOKEN_WIDTH$);
    }
    rectify$(layer, width);

    // In a second round, each token also hears a message that sums up all that came before.
    const float *own = take_table$(next, TOKEN_WIDTH$, MESSAGE_WIDTH$);
    const float *context = take_table$(next, width, MESSAGE_WIDTH$);
    const float *biases = take_table$(next, 1, MESSAGE_WIDTH$);
    for (int i = 0; i < MESSAGE_WIDTH$; i++) message[i] = biases[i];
    add_product$(message, MESSAGE_WIDTH$, context, layer, width);
    for (int other = 0; other < seen.token_count; other++) {
        for (int i = 0; i < MESSAGE_WIDTH$; i++) second[i] = message[i];
        add_product$(second, MESSAGE_WIDTH$, own, tokens[other], TOKEN_WIDTH$);
        pool$(layer + width, second, MESSAGE_WIDTH$);
    }
}

// A score for each direction of the view: the higher, the better.
static const float *score_moves$(const Observation$ &seen, const Board$ &board) {
    // This is static to keep it off the small stack.
    static float layers[LAYERS$][WIDEST$];
    const float *next = weights$;
    clear$(layers[0], WIDTHS$[0]);
    if (SEES_PLANES$) {
        draw_planes$(layers[0], seen, board);
    } else {
        embed$(layers[0], next, seen);
    }

    for (int layer = 1; layer < LAYERS$; layer++) {
        float *inputs = layers[layer - 1], *outputs = layers[layer];
        int count = WIDTHS$[layer - 1], width = WIDTHS$[layer];
        const float *matrix = take_table$(next, count, width);
        const float *biases = take_table$(next, 1, width);
        rectify$(inputs, count);
        for (int i = 0; i < width; i++) outputs[i] = biases[i];
        add_product$(outputs, width, matrix, inputs, count);
        if (NORMALISES$ && layer < LAYERS$ - 1) {
            const float *gains = take_table$(next, 1, width), *shifts = take_table$(next, 1, width);
            normalise$(outputs, width, gains, shifts);
        }
    }
    return layers[LAYERS$ - 1];
}

// ---- The two functions that the contest calls ----------------------------------------------

bool check$(point snake[5][100], int len[5], int t, GamePanel gp, int direction) {
    Board$ board;
    read_board$(board, snake, len, t, gp);
    return direction >= 0 && direction < 8 && is_safe$(board, direction);
}

int machine_move$(point snake[5][100], int len[5], int direct[5], int t, GamePanel gp) {
    static Observation$ seen;
    Board$ board;
    read_board$(board, snake, len, t, gp);
    observe$(seen, board, remember$(board));
    const float *scores = score_moves$(seen, board);

    int best = -1;
    for (int move = 0; move < (board.own.has_star ? 8 : 4); move++) {
        if (!is_safe$(board, board_direction$(seen.view, move))) continue;
        if (best < 0 || scores[move] > scores[best]) best = move;
    }
    // With no safe move the game is lost, whatever we answer.
    return best < 0 ? direct[t] : board_direction$(seen.view, best);
}

// ---- The weights ---------------------------------------------------------------------------

// To keep this file small, a weight is rounded to a whole number of its table's `unit`, and
// written as @DIGITS@ digits of base 64. The middle of that range stands for 0.
const char ALPHABET$[] = "@ALPHABET@";
const int DIGITS$ = @DIGITS@, MIDDLE$ = @MIDDLE@, WEIGHTS_PER_LINE$ = @WEIGHTS_PER_LINE@;
extern const char *const WEIGHT_LINES$[];

struct Table$ {
    int size;
    double unit;
};

const int TABLE_COUNT$ = @TABLE_COUNT@;
const Table$ TABLES$[TABLE_COUNT$] = {
@TABLES@};

static bool unpack_weights$() {
    int worth[128] = {0}, done = 0;
    for (int digit = 0; digit < 64; digit++) worth[(int)ALPHABET$[digit]] = digit;
    for (int table = 0; table < TABLE_COUNT$; table++) {
        for (int i = 0; i < TABLES$[table].size; i++, done++) {
            const char *line = WEIGHT_LINES$[done / WEIGHTS_PER_LINE$];
            const char *text = line + done % WEIGHTS_PER_LINE$ * DIGITS$;
            int number = 0;
            for (int at = 0; at < DIGITS$; at++) number = 64 * number + worth[(int)text[at]];
            weights$[done] = (float)((number - MIDDLE$) * TABLES$[table].unit);
        }
    }
    return true;
}

// This runs once as the program starts, so that the first move is as quick as any other.
bool weights_are_unpacked$ = unpack_weights$();

const char *const WEIGHT_LINES$[] = {
@WEIGHT_LINES@};

#endif

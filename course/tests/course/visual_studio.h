// What an entry may use in the course without including it. It compiles with MinGW's real headers
// and with our stand-ins, and each wrong value is printed.
#define EXPECT(truth) if (!(truth)) puts(#truth)

int use_everything() {
    int max = 3, uint = 1, random = 2, unix = 0;
    EXPECT(max(max, 3.5) == 3.5 && min(1u, 2LL) == 1 && __min(uint, 2.0) == 1 && __max(random, 1) == 2);
    POINT at = {1, 2}; RECT box = {1, 2, 3, 4}; SIZE extent = {5, 6}; COORD place = {7, 8};
    EXPECT(at.y + box.bottom + extent.cy + place.Y + unix == 20);
    static_assert(RAND_MAX == 32767 && CLOCKS_PER_SEC == 1000 && CLK_TCK == 1000, "");
    static_assert(sizeof(LONG) == 4 && sizeof(ULONG) == 4 && sizeof(DWORD) == 4 && sizeof(WORD) == 2, "");
    static_assert(sizeof(INT64) == 8 && sizeof(__int32) == 4 && sizeof(byte) == 1 && sizeof(boolean) == 1, "");
    static_assert(HIWORD(MAKELONG(1, 2)) == 2 && HIBYTE(MAKEWORD(1, 2)) == 2 && RGB(1, 2, 3) == 0x30201, "");
    static_assert(INT_MAX > 0 && DBL_MAX > 0 && _I64_MAX > 0, "");
    srand(1);
    EXPECT(rand() == 41 && std::rand() == 18467);

    char text[16], copy[16];
    ZeroMemory(text, sizeof text); FillMemory(text, 2, 'a'); CopyMemory(copy, text, _countof(text));
    EXPECT(!_stricmp(copy, "AA") && !strcmp(itoa(-12, text, 10), "-12") && !strcmp(_itoa(5, text, 2), "101"));
    EXPECT(sprintf_s(text, "%d", 12) == 2 && sprintf_s(text, 16, "%d", 123) == 3);
    strcpy_s(copy, text); strcat_s(copy, 16, "4"); memcpy_s(text, 16, copy, 5);
    EXPECT(!strcmp(strrev(text), "4321") && _abs64(-1) == 1 && !_isnan(_hypot(3, 4)));
    FILE *file;
    EXPECT(fopen_s(&file, "no such file", "r") != 0);

    clock_t start = clock();
    LARGE_INTEGER rate, before, after;
    QueryPerformanceFrequency(&rate); QueryPerformanceCounter(&before);
    while (clock() - start < 21) {}
    QueryPerformanceCounter(&after);
    EXPECT(1000 * (after.QuadPart - before.QuadPart) / rate.QuadPart >= 20);
    return 1;
}

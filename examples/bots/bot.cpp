// A bot for the line protocol, in either game: the safe move that ends nearest to a food.
//
//     c++ -O2 -o bot examples/bots/bot.cpp
//     snake-arena eval cmd:./bot --vs greedy

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

using State = std::map<std::string, std::vector<int>>;

// The change of row and column for each action.
const int STEPS[8][2] = {{1, 0}, {0, 1}, {0, -1}, {-1, 0}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};

int distance_to_food(const std::vector<int> &food, int row, int column) {
    int nearest = food.empty() ? 0 : INT_MAX;
    for (size_t i = 0; i < food.size(); i += 2) {
        nearest = std::min(nearest, std::abs(food[i] - row) + std::abs(food[i + 1] - column));
    }
    return nearest;
}

int choose(const State &state) {
    const std::vector<int> &you = state.at("you"), &food = state.at("food");
    int best = 0, least = INT_MAX;
    for (int action : state.at("safe")) {
        int distance = distance_to_food(food, you[0] + STEPS[action][0], you[1] + STEPS[action][1]);
        if (distance < least) {
            best = action;
            least = distance;
        }
    }
    return best;
}

int main() {
    std::ios::sync_with_stdio(false);
    State state;
    for (std::string line, word; std::getline(std::cin, line);) {
        std::istringstream fields(line);
        fields >> word;
        std::vector<int> &numbers = state[word];
        numbers.clear();
        for (int number; fields >> number;) numbers.push_back(number);

        if (word == "snake-arena" && numbers.at(0) != 1) {
            std::cerr << "this bot speaks version 1 of the protocol\n";
            return 1;
        }
        // std::endl flushes, without which the answer would never leave.
        if (word == "start") std::cout << "ready" << std::endl;
        if (word == "go") std::cout << choose(state) << std::endl;
    }
}

#include "operators.h"

/* Sorted by code, for the search. */
const struct cxx_operator itanium_operators[] = {
    {"aN", FORM_BINARY, PRECEDENCE_ASSIGNMENT, "&="},
    {"aS", FORM_BINARY, PRECEDENCE_ASSIGNMENT, "="},
    {"aa", FORM_BINARY, PRECEDENCE_AND, "&&"},
    {"ad", FORM_PREFIX, PRECEDENCE_UNARY, "&"},
    {"an", FORM_BINARY, PRECEDENCE_BIT_AND, "&"},
    {"at", FORM_OF_TYPE, PRECEDENCE_UNARY, "alignof"},
    {"aw", FORM_KEYWORD, PRECEDENCE_UNARY, "co_await"},
    {"az", FORM_OF_EXPRESSION, PRECEDENCE_UNARY, "alignof"},
    {"cc", FORM_NAMED_CAST, PRECEDENCE_POSTFIX, "const_cast"},
    {"cl", FORM_CALL, PRECEDENCE_POSTFIX, "()"},
    {"cm", FORM_BINARY, PRECEDENCE_COMMA, ","},
    {"co", FORM_PREFIX, PRECEDENCE_UNARY, "~"},
    {"cp", FORM_CALL, PRECEDENCE_POSTFIX, "()"},
    {"cv", FORM_CAST, PRECEDENCE_CAST, "()"},
    {"dV", FORM_BINARY, PRECEDENCE_ASSIGNMENT, "/="},
    {"da", FORM_KEYWORD, PRECEDENCE_UNARY, "delete[]"},
    {"dc", FORM_NAMED_CAST, PRECEDENCE_POSTFIX, "dynamic_cast"},
    {"de", FORM_PREFIX, PRECEDENCE_UNARY, "*"},
    {"dl", FORM_KEYWORD, PRECEDENCE_UNARY, "delete"},
    {"ds", FORM_MEMBER, PRECEDENCE_MEMBER_POINTER, ".*"},
    {"dt", FORM_MEMBER, PRECEDENCE_POSTFIX, "."},
    {"dv", FORM_BINARY, PRECEDENCE_PRODUCT, "/"},
    {"eO", FORM_BINARY, PRECEDENCE_ASSIGNMENT, "^="},
    {"eo", FORM_BINARY, PRECEDENCE_BIT_XOR, "^"},
    {"eq", FORM_BINARY, PRECEDENCE_EQUALITY, "=="},
    {"ge", FORM_BINARY, PRECEDENCE_RELATION, ">="},
    {"gt", FORM_BINARY, PRECEDENCE_RELATION, ">"},
    {"ix", FORM_SUBSCRIPT, PRECEDENCE_POSTFIX, "[]"},
    {"lS", FORM_BINARY, PRECEDENCE_ASSIGNMENT, "<<="},
    {"le", FORM_BINARY, PRECEDENCE_RELATION, "<="},
    {"ls", FORM_BINARY, PRECEDENCE_SHIFT, "<<"},
    {"lt", FORM_BINARY, PRECEDENCE_RELATION, "<"},
    {"mI", FORM_BINARY, PRECEDENCE_ASSIGNMENT, "-="},
    {"mL", FORM_BINARY, PRECEDENCE_ASSIGNMENT, "*="},
    {"mi", FORM_BINARY, PRECEDENCE_SUM, "-"},
    {"ml", FORM_BINARY, PRECEDENCE_PRODUCT, "*"},
    {"mm", FORM_INCREMENT, PRECEDENCE_UNARY, "--"},
    {"na", FORM_NEW, PRECEDENCE_UNARY, "new[]"},
    {"ne", FORM_BINARY, PRECEDENCE_EQUALITY, "!="},
    {"ng", FORM_PREFIX, PRECEDENCE_UNARY, "-"},
    {"nt", FORM_PREFIX, PRECEDENCE_UNARY, "!"},
    {"nw", FORM_NEW, PRECEDENCE_UNARY, "new"},
    {"nx", FORM_OF_EXPRESSION, PRECEDENCE_UNARY, "noexcept"},
    {"oR", FORM_BINARY, PRECEDENCE_ASSIGNMENT, "|="},
    {"oo", FORM_BINARY, PRECEDENCE_OR, "||"},
    {"or", FORM_BINARY, PRECEDENCE_BIT_OR, "|"},
    {"pL", FORM_BINARY, PRECEDENCE_ASSIGNMENT, "+="},
    {"pl", FORM_BINARY, PRECEDENCE_SUM, "+"},
    {"pm", FORM_MEMBER, PRECEDENCE_MEMBER_POINTER, "->*"},
    {"pp", FORM_INCREMENT, PRECEDENCE_UNARY, "++"},
    {"ps", FORM_PREFIX, PRECEDENCE_UNARY, "+"},
    {"pt", FORM_MEMBER, PRECEDENCE_POSTFIX, "->"},
    {"qu", FORM_CONDITIONAL, PRECEDENCE_CONDITIONAL, "?"},
    {"rM", FORM_BINARY, PRECEDENCE_ASSIGNMENT, "%="},
    {"rS", FORM_BINARY, PRECEDENCE_ASSIGNMENT, ">>="},
    {"rc", FORM_NAMED_CAST, PRECEDENCE_POSTFIX, "reinterpret_cast"},
    {"rm", FORM_BINARY, PRECEDENCE_PRODUCT, "%"},
    {"rs", FORM_BINARY, PRECEDENCE_SHIFT, ">>"},
    {"sP", FORM_PACK_SIZE, PRECEDENCE_PRIMARY, "sizeof..."},
    {"sZ", FORM_PACK_SIZE, PRECEDENCE_PRIMARY, "sizeof..."},
    {"sc", FORM_NAMED_CAST, PRECEDENCE_POSTFIX, "static_cast"},
    {"ss", FORM_BINARY, PRECEDENCE_THREE_WAY, "<=>"},
    {"st", FORM_OF_TYPE, PRECEDENCE_UNARY, "sizeof"},
    {"sz", FORM_OF_EXPRESSION, PRECEDENCE_UNARY, "sizeof"},
    {"te", FORM_OF_EXPRESSION, PRECEDENCE_POSTFIX, "typeid"},
    {"ti", FORM_OF_TYPE, PRECEDENCE_POSTFIX, "typeid"},
    {"tw", FORM_KEYWORD, PRECEDENCE_PRIMARY, "throw"},
};

int itanium_find_operator(char first, char second)
{
    int low = 0;
    int high = COUNT_OF(itanium_operators);
    while (low < high) {
        int middle = (low + high) / 2;
        const char *code = itanium_operators[middle].code;
        int order = code[0] != first ? code[0] - first : code[1] - second;
        if (order == 0)
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

#include "symd/elf/symbols.h"

#include "symd/base/sort.h"
#include "symd/elf/tables.h"

/* Assembler temporaries, and the $x, $d, $a and $t with which ARM and RISC-V mark code and data. */
static bool is_marker(const struct elf_symbol *symbol)
{
    return symbol->type == STT_NOTYPE &&
           (symbol->name[0] == '$' || starts_with(symbol->name, ".L"));
}

/* A block of zeros leaves entries that say nothing at all, or functions with no name. */
static bool is_wiped(const struct elf_symbol *symbol)
{
    return !symbol->name || (!*symbol->name &&
                             (symbol->type == STT_FUNC || (symbol->type == STT_NOTYPE &&
                                                           !symbol->has_home && !symbol->address)));
}

static bool names_a_place(const struct elf_symbol *symbol)
{
    if (!symbol->has_home || (symbol->home.flags & (SHF_ALLOC | SHF_TLS)) != SHF_ALLOC)
        return false;
    if (symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC && symbol->type != STT_OBJECT &&
        symbol->type != STT_NOTYPE)
        return false;
    return *symbol->name && !is_marker(symbol);
}

static struct symbol convert(const struct elf_file *file, const struct elf_symbol *entry,
                             const char *source)
{
    struct symbol symbol = {
        .address = entry->address,
        .size = entry->size,
        .name = entry->name,
        .file = entry->binding == STB_LOCAL ? source : NULL,
        .binding = entry->binding,
        .is_label = entry->size == 0,
        .is_function = entry->type == STT_FUNC || entry->type == STT_GNU_IFUNC,
    };
    if (file->machine == EM_ARM && symbol.is_function)
        symbol.address &= ~(uint64_t)1; /* the Thumb bit */
    if (file->machine == EM_AARCH64 && entry->type == STT_OBJECT)
        symbol.address = without_tag(symbol.address); /* as HWASan gives to variables */

    /* A label in code may reach to the end of its section; one in data names its first byte. */
    uint64_t offset = symbol.address - entry->home.address;
    uint64_t room = offset < entry->home.size ? entry->home.size - offset : 0;
    if (symbol.is_label)
        symbol.size = entry->home.flags & SHF_EXECINSTR ? room : 1;
    symbol.size =
        min_u64(min_u64(symbol.size, room), min_u64(UINT32_MAX, UINT64_MAX - symbol.address));
    return symbol;
}

bool symbol_table_add(struct symbol_table *table, struct elf_file *file, uint32_t section_type)
{
    HOLD_LOCK(&file->libelf_lock);
    struct elf_symbols entries = elf_symbols_of_type(file, section_type);
    if (entries.count == 0 && elf_file_section_of_type(file, section_type))
        table->damaged = file;
    if (!vector_reserve(&table->symbols, entries.count))
        return false;
    const char *source = NULL;
    for (size_t i = 1; i < entries.count; i++) {
        struct elf_symbol entry;
        if (!elf_symbols_get(&entries, i, &entry) || is_wiped(&entry))
            table->damaged = file;
        else if (entry.type == STT_FILE)
            source = *entry.name ? entry.name : NULL;
        else if (names_a_place(&entry))
            table->symbols.items[table->symbols.count++] = convert(file, &entry, source);
    }
    return true;
}

/* Positive if `a` is the better name: the one that a programmer would have written. */
static int compare_preference(const struct symbol *a, const struct symbol *b)
{
    int order = a->is_function - b->is_function;
    if (!order)
        order = (a->binding != STB_LOCAL) - (b->binding != STB_LOCAL);
    if (!order)
        order = compare_u64(strspn(b->name, "_"), strspn(a->name, "_"));
    if (!order)
        order = (a->binding == STB_GLOBAL) - (b->binding == STB_GLOBAL);
    if (!order)
        order = compare_u64(strlen(b->name), strlen(a->name));
    return order ? order : strcmp(b->name, a->name);
}

static int compare_at_one_address(const void *first, const void *second)
{
    const struct symbol *a = first;
    const struct symbol *b = second;
    int order = b->is_label - a->is_label;
    if (!order)
        order = compare_u64(b->size, a->size);
    return order ? order : compare_preference(a, b);
}

static bool sort_symbols(struct symbol_table *table)
{
    size_t count = table->symbols.count;
    AUTO_VECTOR keyed_list order = {0};
    if (count >= NO_ID || !vector_reserve(&order, count))
        return false;
    for (uint32_t i = 0; i < count; i++)
        order.items[order.count++] = (struct keyed){table->symbols.items[i].address, i};
    struct symbol *sorted = keyed_sort(&order) ? calloc(count + 1, sizeof *sorted) : NULL;
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = table->symbols.items[order.items[i].value];
    for (size_t first = 0, last; first < count; first = last) {
        for (last = first + 1; last < count && sorted[last].address == sorted[first].address;)
            last++;
        if (last - first > 1)
            qsort(sorted + first, last - first, sizeof *sorted, compare_at_one_address);
    }
    free(table->symbols.items);
    table->symbols.items = sorted;
    table->symbols.capacity = count;
    return true;
}

static void drop_duplicates(struct symbol_table *table)
{
    struct symbol *symbols = table->symbols.items;
    size_t kept = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        if (kept && symbols[kept - 1].address == symbols[i].address &&
            strcmp(symbols[kept - 1].name, symbols[i].name) == 0)
            kept--;
        symbols[kept++] = symbols[i];
    }
    table->symbols.count = kept;
}

/* A label reaches to the next symbol, and yields to a sized one at its own address. */
static void bound_labels(struct symbol_table *table)
{
    uint64_t limit = UINT64_MAX;
    for (size_t i = table->symbols.count; i--;) {
        struct symbol *symbol = &table->symbols.items[i];
        if (i + 1 < table->symbols.count &&
            (symbol[1].address != symbol->address || !symbol[1].is_label))
            limit = symbol[1].address;
        if (symbol->is_label)
            symbol->size = min_u64(symbol->size, limit - symbol->address);
    }
}

static void link_enclosing(struct symbol_table *table)
{
    struct symbol *symbols = table->symbols.items;
    for (uint32_t i = 0; i < table->symbols.count; i++) {
        uint32_t outer = i - 1; /* NO_ID for the first */
        while (outer != NO_ID && symbols[i].address - symbols[outer].address >= symbols[outer].size)
            outer = symbols[outer].enclosing;
        symbols[i].enclosing = outer;
        /* A label inside a function is a place in it, not a function. */
        if (symbols[i].is_label && outer != NO_ID && !symbols[outer].is_label)
            symbols[i].size = 0;
    }
}

bool symbol_table_finish(struct symbol_table *table)
{
    if (!sort_symbols(table))
        return false;
    drop_duplicates(table);
    bound_labels(table);
    link_enclosing(table);
    return true;
}

void symbol_table_free(struct symbol_table *table)
{
    vector_free(&table->symbols);
    arena_free(&table->names);
}
